// The relays that are measured: Wilco's, in each layout, and the baseline.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../src/client/index.ts';
import { holderOf } from '../../src/home/lock.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { addToChannel } from '../../src/protocol/templates.ts';
import { Machine } from '../../test/support/machine.ts';
import { startPostgres } from '../../test/support/postgres-server.ts';
import { type Env, Running } from '../../test/support/processes.ts';
import { findInitdb, ROOT } from '../../test/support/programs.ts';
import { type Scope, scratchDir } from '../../test/support/scope.ts';
import { startWorkspace, type Workspace } from '../../test/support/workspace.ts';

export const LAYOUTS = ['SQLite', 'PostgreSQL', 'PostgreSQL, 3 nodes'] as const;
export type Layout = (typeof LAYOUTS)[number];
export type Contender = Layout | 'baseline';

/** A URL and a process for each node. */
export interface Nodes {
  urls: string[];
  pids: number[];
}

/** What the load needs of a relay. With `keys`, it signs in. */
export interface Target extends Nodes {
  channel?: string;
  keys?: string[];
}

const BASELINE = join(ROOT, 'bench/baseline');
const PEOPLE = 50;

async function postgresUrl(scope: Scope): Promise<string> {
  const initdb = findInitdb();
  if (!initdb) throw new Error('There is no PostgreSQL. Install it with `sudo apt-get install postgresql`.');
  const postgres = await startPostgres(initdb, { fsync: 'on' });
  scope.atEnd(postgres.remove);
  return `${postgres.url}/postgres`;
}

async function addNode(first: Machine, env: Env, scope: Scope): Promise<Machine> {
  const node = new Machine(env, scope);
  for (const file of ['workspace.json', 'keys/relay.key']) cpSync(first.home.path(file), node.home.path(file));
  await node.spawn(['relay', '--port', '0', '--json']).ready();
  return node;
}

/** `wilco relay` with its default settings but no rate limit. The host is not started: `host.start()` does that. */
export async function startWilco(layout: Layout, scope: Scope, settings: Env = {}): Promise<Workspace & Nodes> {
  const database = layout === 'SQLite' ? {} : { WILCO_DATABASE: await postgresUrl(scope) };
  const env = { WILCO_LEASE: undefined, WILCO_RETRY_PAUSE: undefined, ...database, ...settings };
  const workspace = await startWorkspace({ env, run: 'relay' }, scope);
  const others = Array.from({ length: layout === 'PostgreSQL, 3 nodes' ? 2 : 0 }, () =>
    addNode(workspace.ada, env, scope),
  );
  const homes = [workspace.ada, ...(await Promise.all(others))].map(({ home }) => home);
  return {
    ...workspace,
    urls: homes.map((home) => home.workspace().url),
    pids: homes.flatMap((home) => holderOf(home, 'relay')?.pid ?? []),
  };
}

export async function startBaseline(scope: Scope): Promise<Nodes> {
  // npm writes this file last.
  if (!existsSync(join(BASELINE, 'node_modules/.package-lock.json'))) {
    console.error('Installing the baseline. Where SQLite has to be compiled, this takes a few minutes.');
    execFileSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd: BASELINE, stdio: ['ignore', 2, 2] });
  }
  const relay = new Running(process.execPath, [join(BASELINE, 'relay.js'), 'events.db'], {
    env: {},
    cwd: scratchDir(scope),
  });
  scope.atEnd(() => relay.end('SIGKILL'));
  scope.onFailure(() => `--- baseline\n${relay.stderr.slice(-4000)}`);
  return { urls: [await relay.ready()], pids: [relay.pid] };
}

/** A fresh relay. Wilco's has fifty people, and a channel that they are in. */
export async function startTarget(contender: Contender, scope: Scope): Promise<Target> {
  if (contender === 'baseline') return startBaseline(scope);
  const { ada, url, urls, pids } = await startWilco(contender, scope);
  const { code } = parseLink((await ada.client.call('links.invite', { uses: PEOPLE })).url);
  const people = Array.from({ length: PEOPLE }, () => Key.generate());
  const keys = people.map((person) => person.exportNsec());
  await Promise.all(keys.map((key, at) => connect({ url, key }).call('links.claim', { code, name: `person${at}` })));
  const { id } = await ada.client.createChannel('load');
  for (const { pubkey } of people) await ada.client.publish(addToChannel(id, pubkey));
  return { urls, pids, channel: id, keys };
}
