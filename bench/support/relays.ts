// The relays that are measured: Wilco's, in each layout, and the baseline.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../src/client/index.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { addToChannel } from '../../src/protocol/templates.ts';
import { Machine, TestService } from '../../test/support/machine.ts';
import { startPostgres } from '../../test/support/postgres-server.ts';
import { type Env, Running } from '../../test/support/processes.ts';
import { findInitdb, ROOT } from '../../test/support/programs.ts';
import { type Scope, scratchDir } from '../../test/support/scope.ts';
import { startWorkspace, type Workspace } from '../../test/support/workspace.ts';
import type { Benchmark, Metric } from './measure.ts';
import { withScope } from './scope.ts';

export const LAYOUTS = ['SQLite', 'PostgreSQL', 'PostgreSQL, 3 nodes'] as const;
export type Layout = (typeof LAYOUTS)[number];
export type RelayType = Layout | 'baseline';

/** Measures the layouts one at a time, stopping each before the next starts. */
export const forEachLayout =
  (measureLayout: (layout: Layout, scope: Scope) => Promise<Metric[]>): Benchmark =>
  async () => {
    const metrics: Metric[] = [];
    for (const layout of LAYOUTS) metrics.push(...(await withScope((scope) => measureLayout(layout, scope))));
    return metrics;
  };

/** Speed targets apply only to SQLite. */
export const speedTarget = (relayType: RelayType, description: string, met: boolean): Metric['target'] =>
  relayType === 'SQLite' ? { description, met } : undefined;

/** A URL and a process for each node. */
export interface RelayNodes {
  urls: string[];
  pids: number[];
}

export interface StartedWilco extends Workspace, RelayNodes {
  /** Every node, of which `relay` is the first. */
  relays: TestService[];
}

/** What the load generator needs to know about a relay. With `keys`, the generator signs in. */
export interface LoadTarget extends RelayNodes {
  channel?: string;
  keys?: string[];
}

const BASELINE_DIR = join(ROOT, 'bench/baseline');
const PEOPLE = 50;

async function postgresUrl(scope: Scope): Promise<string> {
  const initdb = findInitdb();
  if (!initdb) throw new Error('PostgreSQL is not installed. Install it with `sudo apt-get install postgresql`.');
  const postgres = await startPostgres(initdb, { fsync: 'on' });
  scope.atEnd(postgres.remove);
  return `${postgres.url}/postgres`;
}

async function addNode(first: Machine, env: Env, scope: Scope): Promise<Pick<Machine, 'home' | 'relay'>> {
  const node = new Machine(env, scope);
  for (const file of ['workspace.json', 'keys/relay.key']) cpSync(first.home.path(file), node.home.path(file));
  const relay = new TestService(() => node.spawn(['relay', '--port', '0', '--json']));
  await relay.start();
  return { home: node.home, relay };
}

/** Starts `wilco relay` with its default settings but no rate limit. Call `host.start()` to start the host too. */
export async function startWilco(layout: Layout, scope: Scope, settings: Env = {}): Promise<StartedWilco> {
  const database = layout === 'SQLite' ? {} : { WILCO_DATABASE: await postgresUrl(scope) };
  const env = { WILCO_LEASE: undefined, WILCO_RETRY_PAUSE: undefined, ...database, ...settings };
  const workspace = await startWorkspace({ env, run: 'relay' }, scope);
  const others = Array.from({ length: layout === 'PostgreSQL, 3 nodes' ? 2 : 0 }, () =>
    addNode(workspace.ada, env, scope),
  );
  const nodes = [workspace.ada, ...(await Promise.all(others))];
  return {
    ...workspace,
    relays: nodes.map(({ relay }) => relay),
    urls: nodes.map(({ home }) => home.workspace().url),
    pids: nodes.flatMap(({ relay }) => relay.pid ?? []),
  };
}

export async function startBaseline(scope: Scope): Promise<RelayNodes> {
  // npm writes this file last.
  if (!existsSync(join(BASELINE_DIR, 'node_modules/.package-lock.json'))) {
    console.error('Installing the baseline. Where SQLite has to be compiled, this takes a few minutes.');
    execFileSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd: BASELINE_DIR, stdio: ['ignore', 2, 2] });
  }
  const relay = new Running(process.execPath, [join(BASELINE_DIR, 'relay.js'), 'events.db'], {
    env: {},
    cwd: scratchDir(scope),
  });
  scope.atEnd(() => relay.end('SIGKILL'));
  scope.onFailure(() => `--- baseline\n${relay.stderr.slice(-4000)}`);
  return { urls: [await relay.ready()], pids: [relay.pid] };
}

/** Starts a fresh relay. A Wilco relay also gets fifty people, and a channel that they are all in. */
export async function startTarget(relayType: RelayType, scope: Scope): Promise<LoadTarget> {
  if (relayType === 'baseline') return startBaseline(scope);
  const { ada, url, urls, pids } = await startWilco(relayType, scope);
  const { code } = parseLink((await ada.client.call('links.invite', { uses: PEOPLE })).url);
  const people = Array.from({ length: PEOPLE }, () => Key.generate());
  const keys = people.map((person) => person.exportNsec());
  await Promise.all(
    keys.map((key, index) => connect({ url, key }).call('links.claim', { code, name: `person${index}` })),
  );
  const { id } = await ada.client.createChannel('load');
  for (const { pubkey } of people) await ada.client.publish(addToChannel(id, pubkey));
  return { urls, pids, channel: id, keys };
}
