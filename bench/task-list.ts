// Compares the Tasks page and `wilco tasks` in workspaces with 1,000 and with 10,000 finished tasks.
import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { TASKS_PER_GROUP } from '../src/protocol/operations/task-lists.ts';
import { paths } from '../src/web/paths.ts';
import type { Machine } from '../test/support/machine.ts';
import { createManualHost } from '../test/support/manual-host.ts';
import type { Scope } from '../test/support/scope.ts';
import { makeTask } from '../test/tasks/list-support.ts';
import { pickCyclic } from './support/aged-workspace.ts';
import { type Browsers, startBrowsers } from './support/browser.ts';
import { copyTasks } from './support/copy-tasks.ts';
import { growLog } from './support/grow-log.ts';
import { type Benchmark, type Metric, median } from './support/measure.ts';
import { type Layout, startWilco } from './support/relays.ts';
import { withScope } from './support/scope.ts';

const SIZES = [1000, 10_000];
/** So many tasks really run, and the rest are copies of them. */
const REAL_TASKS = 50;
/** How many are open, and how many cy has asked of the rare agent, in the only channel that cy can read. */
const FEW = 5;
const [WARM_UP_ROUNDS, ROUNDS] = [1, 11];
const MAX_RATIO = 1.5;

type Person = 'ada' | 'bo' | 'cy';

interface Case {
  label: string;
  viewer: Person;
  filter?: Record<string, string>;
  rows: number;
}

/** A filter that few tasks pass is the worst case, since the search cannot stop early. */
const CASES: Case[] = [
  { label: 'none seen', viewer: 'ada', rows: FEW + TASKS_PER_GROUP },
  { label: 'all seen', viewer: 'bo', rows: FEW },
  { label: 'by a common state', viewer: 'ada', filter: { state: 'landed' }, rows: TASKS_PER_GROUP },
  { label: 'by a rare agent', viewer: 'ada', filter: { agent: 'rare' }, rows: FEW },
  { label: 'by a rare person and state', viewer: 'ada', filter: { by: 'cy', state: 'done' }, rows: FEW },
  { label: 'few visible', viewer: 'cy', rows: FEW },
  { label: 'few visible, by agent', viewer: 'cy', filter: { agent: 'rare' }, rows: FEW },
];

type Viewers = Record<Person, { machine: Machine; page: Page }>;

async function createWorkspace(layout: Layout, size: number, browsers: Browsers, scope: Scope): Promise<Viewers> {
  const { url, ada, relay, addPerson } = await startWilco(layout, scope, { WILCO_LEASE: '1h' });
  const [bo, cy] = [await addPerson('bo'), await addPerson('cy')];
  const host = await createManualHost({ url, ada: { wilco: ada.client, key: ada.home.key('identity') } });
  const agents = await Promise.all(['builder', 'rare'].map((name) => host.place(name, { respondTo: 'anyone' })));
  const createChannel = async (name: string, { client }: Machine): Promise<string> =>
    (await ada.client.createChannel(name, { private: true, members: [client, ...agents].map((it) => it.pubkey) })).id;
  const [team, side] = [await createChannel('team', bo), await createChannel('side', cy)];
  for (let number = 0; number < FEW; number++) {
    await makeTask(host, cy.client, `@rare Look into case ${number}`, 'done', { channel: side });
    await makeTask(host, ada.client, `@builder Start part ${number}`, 'review', { channel: team });
  }

  const readHead = async (): Promise<number> => (await ada.client.call('messages.list', { channel: team })).head;
  const after = await readHead();
  const real: string[] = [];
  for (let number = 0; number < REAL_TASKS; number++) {
    const ending = pickCyclic(['landed', 'done', 'landed', 'landed', 'failed'] as const, number);
    real.push(
      (await makeTask(host, ada.client, `@builder Fix bug ${number}`, ending, { channel: team, costUsd: 1 })).id,
    );
  }
  // An answer is an open delivery to the asker until it is read.
  for (const { id } of (await ada.client.call('inbox', {})).deliveries) await ada.client.call('ack', { id });
  const head = await readHead();
  await relay.stop();
  const database = ada.env.WILCO_DATABASE ?? '';
  const copies = await growLog(database, { after, events: head + (size / REAL_TASKS - 1) * (head - after) });
  assert.equal(await copyTasks(database, real, copies), size + FEW);
  await relay.start();
  await bo.wilco('tasks', '--mark-seen');
  const viewer = async (machine: Machine): Promise<Viewers[Person]> => ({
    machine,
    page: await browsers.signIn(machine),
  });
  return { ada: await viewer(ada), bo: await viewer(bo), cy: await viewer(cy) };
}

async function timeCommand(viewers: Viewers, { viewer, filter = {}, rows }: Case): Promise<number> {
  const flags = Object.entries(filter).flatMap(([name, value]) => [`--${name}`, value]);
  const startedAt = performance.now();
  const { stdout } = await viewers[viewer].machine.run(['tasks', ...flags]);
  const ms = performance.now() - startedAt;
  assert.equal(stdout.match(/^ {2}[0-9a-f]{8} /gm)?.length, rows);
  return ms;
}

/** From following a link in the loaded app, which leaves out the time that would be the same for any list. */
async function timePage(viewers: Viewers, { viewer, filter, rows }: Case): Promise<number> {
  const { page } = viewers[viewer];
  const ms = await page.evaluate(
    async ({ path, rows }) => {
      const start = performance.now();
      history.pushState(null, '', path);
      while (performance.now() - start < 30_000) {
        await new Promise(requestAnimationFrame);
        if (document.querySelectorAll('.task-row').length === rows) return performance.now() - start;
      }
      throw new Error(`${path} never showed ${rows} rows.`);
    },
    { path: paths.tasks(filter), rows },
  );
  await page.evaluate((path) => history.pushState(null, '', path), paths.channels);
  await page.locator('.task-list').waitFor({ state: 'detached' });
  return ms;
}

/** The workspaces take turns, so that other load on the machine slows both equally. */
async function compare(label: string, workspaces: Viewers[], time: (it: Viewers) => Promise<number>): Promise<Metric> {
  const samples = workspaces.map((): number[] => []);
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++)
    for (const [index, viewers] of workspaces.entries()) samples[index]?.push(await time(viewers));
  const [small = Number.NaN, large = Number.NaN] = samples.map((all) => median(all.slice(WARM_UP_ROUNDS)));
  return {
    label,
    value: `${small.toFixed(0)} ms, then ${large.toFixed(0)} ms: ${(large / small).toFixed(2)} times`,
    target: { description: `at most ${MAX_RATIO}`, met: large / small <= MAX_RATIO },
  };
}

async function measureLayout(layout: Layout, scope: Scope): Promise<Metric[]> {
  const browsers = await startBrowsers(scope);
  const workspaces: Viewers[] = [];
  for (const size of SIZES) workspaces.push(await createWorkspace(layout, size, browsers, scope));
  const metrics: Metric[] = [{ label: layout, value: `${SIZES.join(', then ')} finished tasks; medians of ${ROUNDS}` }];
  for (const [name, time] of Object.entries({ 'wilco tasks': timeCommand, page: timePage }))
    for (const it of CASES)
      metrics.push(await compare(`  ${name}, ${it.label}`, workspaces, (viewers) => time(viewers, it)));
  return metrics;
}

export const measure: Benchmark = async () => [
  ...(await withScope((scope) => measureLayout('SQLite', scope))),
  ...(await withScope((scope) => measureLayout('PostgreSQL', scope))),
];
