// Several relay nodes on one database, inside the test's process.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import pg from 'pg';
import { pino } from 'pino';
import { Transport } from '../../src/client/transport.ts';
import { Wilco } from '../../src/client/wilco.ts';
import { type RelayOptions, startRelay } from '../../src/relay/relay.ts';
import type { Actor, TestRelay } from '../support/relay.ts';
import { type Scope, testScope } from '../support/scope.ts';

/** Another node of a relay's workspace. */
export async function startNode(relay: TestRelay, changes: Partial<RelayOptions> = {}, scope: Scope = testScope) {
  const errors: string[] = [];
  const log = pino({ level: 'error' }, { write: (line) => errors.push(line) });
  const node = await startRelay({ ...relay.options, log, ...changes });
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= node.close());
  scope.atEnd(close);
  const url = node.localUrl;
  return { url, port: node.port, errors, close, as: (actor: Actor) => clientAt(url, actor) };
}

export const clientAt = (url: string, { key, authTag }: Actor) => new Wilco(new Transport({ url, key, authTag }));

/** A direct connection to the database that bypasses the nodes. */
export async function connectToDatabase(database: string) {
  const client = new pg.Client(database);
  const notices: string[] = [];
  client.on('notification', ({ channel }) => notices.push(channel));
  await client.connect();
  testScope.atEnd(() => client.end());
  return Object.assign(async (statement: string) => (await client.query(statement)).rows, { notices });
}

/** A TCP proxy to the database that can drop traffic. */
export async function startFaultyProxy(database: string) {
  const target = new URL(database);
  const links = new Set<{ dropsTraffic: boolean; ends: Socket[] }>();
  const faults = { losesCommitOf: null as string | null };
  const server = createServer((clientSide) => {
    const databaseSide = connect(Number(target.port), target.hostname);
    const link = { dropsTraffic: false, ends: [clientSide, databaseSide] };
    let [isMarked, losesReply] = [false, false];
    links.add(link);
    clientSide.on('data', (data) => {
      if (faults.losesCommitOf && data.includes(faults.losesCommitOf)) [isMarked, faults.losesCommitOf] = [true, null];
      losesReply ||= isMarked && data.includes('commit');
      if (!link.dropsTraffic) databaseSide.write(data);
    });
    databaseSide.on('data', (data) =>
      losesReply && data.includes('COMMIT') ? clientSide.destroy() : link.dropsTraffic || clientSide.write(data),
    );
    clientSide.on('error', () => undefined).on('close', () => link.dropsTraffic || databaseSide.destroy());
    databaseSide.on('error', () => undefined).on('close', () => link.dropsTraffic || clientSide.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  testScope.atEnd(() => {
    server.close();
    for (const { ends } of links) for (const end of ends) end.destroy();
  });
  return {
    database: database.replace(target.port, String((server.address() as AddressInfo).port)),
    /** Makes the current connections drop all traffic, including their close. */
    swallow() {
      for (const link of links) link.dropsTraffic = true;
    },
    /** The next transaction that contains this text commits, and its connection breaks before the reply. */
    loseCommitOf(text: string) {
      faults.losesCommitOf = text;
    },
  };
}
