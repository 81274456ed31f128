// How each kind of fault is brought about, and healed.
import { execFileSync } from 'node:child_process';
import pg from 'pg';
import type { Part } from '../test/support/machine.ts';
import type { PostgresServer } from '../test/support/postgres-server.ts';
import { signalAll } from '../test/support/processes.ts';
import { until } from '../test/support/until.ts';
import type { FaultKind } from './fault-kinds.ts';
import type { Line } from './line.ts';
import type { Model } from './model.ts';

/** What a fault may strike. Each kind uses its own part of this. */
export interface Target {
  part: Part;
  line: Line;
  postgres: PostgresServer;
  model: Model;
  agent: string;
  pid: number;
  /** One more seeded choice. */
  coin: boolean;
}

/** Strikes at once, and returns what heals it. */
type Blow = (target: Target) => () => unknown;

const nothing = (): void => undefined;

const kill: Blow = ({ part }) => {
  const gone = part.kill();
  return async () => {
    await gone;
    await part.start();
  };
};

const freeze: Blow = ({ part }) => {
  part.freeze();
  return part.thaw;
};

/** With a limit of 0 on the size of files, every write to one fails. */
const fillDisk: Blow = ({ part }) => {
  const limit = (pid: number, size: string): unknown => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${size}:`]);
  limit(part.pid as number, '0');
  return () => limit(part.pid as number, 'unlimited');
};

const cut: Blow = ({ line }) => {
  line.cut();
  return () => line.mend();
};

const blackHole: Blow = ({ line, coin }) => {
  line.blackHole();
  return () => line.mend(coin ? 'late' : 'never');
};

const burst =
  (status: 429 | 500): Blow =>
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

export const blows: Record<FaultKind, Blow> = {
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
  'senders cut off': cut,
  'senders black-holed': blackHole,
  'host killed': kill,
  'host frozen': freeze,
  'host cut off': cut,
  'host black-holed': blackHole,
  'host disk full': fillDisk,
  'host clock jumps': ({ part }) => {
    part.process?.child.kill('SIGUSR2');
    return nothing;
  },
  'runtime killed': ({ pid }) => {
    signalAll([pid], 'SIGKILL');
    return nothing;
  },
  'runtime frozen': ({ pid }) => {
    signalAll([pid], 'SIGSTOP');
    return () => signalAll([pid], 'SIGCONT');
  },
  'burst of 500s': burst(500),
  'burst of 429s': burst(429),
};
