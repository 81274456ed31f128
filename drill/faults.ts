// How each kind of fault is injected and healed.
import { execFileSync, spawnSync } from 'node:child_process';
import { sql } from 'kysely';
import pg from 'pg';
import { bodyText, toBody } from '../src/store/packing.ts';
import { openEngine } from '../src/store/store.ts';
import type { TestService } from '../test/support/machine.ts';
import type { PostgresServer } from '../test/support/postgres-server.ts';
import { signalAll, withDescendants } from '../test/support/processes.ts';
import { until } from '../test/support/until.ts';
import type { FaultKind } from './fault-kinds.ts';
import type { FakeModel } from './model.ts';
import type { TcpProxy } from './proxy.ts';
import { CLOCK_JUMP_MS, type SetClock } from './relay-clock.ts';

/** Everything that a fault can affect. Each kind of fault uses only some of these fields. */
export interface FaultTarget {
  service: TestService;
  proxy: TcpProxy;
  postgres: PostgresServer;
  database: string;
  setClock: SetClock;
  model: FakeModel;
  agent: string;
  pid: number;
  /** A seeded random choice, for faults that have two variants. */
  coinFlip: boolean;
}

/** Injects the fault at once, and returns a function that heals it. */
type InjectFault = (target: FaultTarget) => () => unknown;

const noop = (): void => undefined;

const kill: InjectFault = ({ service }) => {
  const killed = service.kill();
  return async () => {
    await killed;
    await service.start();
  };
};

const freeze: InjectFault = ({ service }) => {
  service.freeze();
  return service.thaw;
};

/** Simulates a full disk: with a file size limit of 0, every write to a file fails. */
const fillDisk: InjectFault = ({ service }) => {
  const pid = service.pid as number;
  execFileSync('prlimit', [`--pid=${pid}`, '--fsize=0:']);
  return () => {
    execFileSync('prlimit', [`--pid=${pid}`, '--fsize=unlimited:']);
    // What it started meanwhile has inherited the limit. Any of those may exit first, which is no error.
    for (const child of withDescendants([pid]).slice(1)) spawnSync('prlimit', [`--pid=${child}`, '--fsize=unlimited:']);
  };
};

const cut: InjectFault = ({ proxy }) => {
  proxy.cut();
  return () => proxy.heal();
};

const blackHole: InjectFault = ({ proxy, coinFlip }) => {
  proxy.blackHole();
  return () => proxy.heal(coinFlip ? 'late' : 'never');
};

const failModelCalls =
  (status: 429 | 500): InjectFault =>
  ({ model, agent }) => {
    model.outages.set(agent, status);
    return () => model.outages.delete(agent);
  };

async function dropListeners({ url }: PostgresServer): Promise<void> {
  const client = new pg.Client(`${url}/postgres`);
  await client.connect();
  const drop = "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'wilco-listen'";
  await until('a LISTEN connection is dropped', async () => (await client.query(drop)).rowCount);
  await client.end();
}

/** Damages the newest ask from a person that is queued or being worked on. */
async function damageDelivery(database: string, isCutShort: boolean): Promise<void> {
  const engine = await openEngine({ database, onError: console.error });
  await engine.writer.transaction().execute(async (db) => {
    // A new version makes each node drop its cache, from which it would otherwise just restore the row.
    await sql`update log_head set version = version + 1`.execute(db);
    const asks = db.selectFrom('delivery').where('asked_in', 'is not', null).where('cause', 'is', null);
    const newest = asks.select(['id', 'body']).where('state', '<>', 'held').orderBy('seq', 'desc').limit(1);
    for (const row of await newest.execute()) {
      const withoutChain = toBody('delivery', row.id, bodyText('delivery', row).replace('"chain":', '"lost":'));
      const body = isCutShort ? row.body.slice(0, 100) : withoutChain;
      await db.updateTable('delivery').set({ body }).where('id', '=', row.id).execute();
    }
  });
  await engine.close();
}

export const injectors: Record<FaultKind, InjectFault> = {
  'relay killed': kill,
  'relay frozen': freeze,
  'relay disk full': fillDisk,
  'LISTEN dropped': ({ postgres }) => {
    const dropped = dropListeners(postgres);
    return () => dropped;
  },
  'PostgreSQL crashed': ({ postgres }) => {
    const down = postgres.crash();
    return () => down.then(postgres.start);
  },
  'relay clock jumps': ({ setClock, coinFlip }) => {
    const jumped = setClock(coinFlip ? CLOCK_JUMP_MS : -CLOCK_JUMP_MS);
    return async () => {
      await jumped;
      await setClock(0);
    };
  },
  'row damaged': ({ database, coinFlip }) => {
    const damaged = damageDelivery(database, coinFlip);
    return () => damaged;
  },
  'senders cut off': cut,
  'senders black-holed': blackHole,
  'host killed': kill,
  'host frozen': freeze,
  'host cut off': cut,
  'host black-holed': blackHole,
  'host disk full': fillDisk,
  'host clock jumps': ({ service }) => {
    service.process?.child.kill('SIGUSR2');
    return noop;
  },
  'runtime killed': ({ pid }) => {
    signalAll([pid], 'SIGKILL');
    return noop;
  },
  'runtime frozen': ({ pid }) => {
    signalAll([pid], 'SIGSTOP');
    return () => signalAll([pid], 'SIGCONT');
  },
  'burst of 500s': failModelCalls(500),
  'burst of 429s': failModelCalls(429),
};
