// A night's tasks and a month's usage, in a workspace of their own. A host driven by hand reports them.

import type { Task } from '../../src/ledger/tasks.ts';
import type { HostInput, Turn } from '../../src/protocol/host-operations.ts';
import type { PullRequest } from '../../src/protocol/pull-requests.ts';
import { DAY, MINUTE } from '../../src/protocol/time.ts';
import { RecordReader } from '../../src/store/damage/record-reader.ts';
import { toRecordRow, untyped } from '../../src/store/record-sql.ts';
import { type RecordTable, recordTables } from '../../src/store/records.ts';
import { openEngine } from '../../src/store/store.ts';
import type { CountedTurn } from '../../src/store/usage-queries.ts';
import type { Machine } from '../../test/support/machine.ts';
import { createManualHost, type ManualHost } from '../../test/support/manual-host.ts';
import type { Scope } from '../../test/support/scope.ts';
import { startWorkspace } from '../../test/support/workspace.ts';
import { OPEN_PULL_REQUEST } from '../../test/tasks/list-support.ts';
import { addRevision, branchOf, commitOf } from '../../test/tasks/manual-revisions.ts';

interface Sample {
  text: string;
  minutesAgo: number;
  costUsd: number;
  by?: 'bo';
  change?: { files: number; added: number; removed: number };
  pullRequest?: Partial<PullRequest>;
  /** If it is still running. */
  progress?: Partial<HostInput<'heartbeat'>['turns'][number]>;
}

const ci = (status: 'running' | 'passed'): PullRequest['checks'] => ({ status, total: 4, failed: [] });

const SAMPLES: Sample[] = [
  { text: '@scout Why did the nightly import take 40 minutes?', minutesAgo: 480, costUsd: 0.38, by: 'bo' },
  {
    ...{ text: '@builder Upgrade the PostgreSQL driver', minutesAgo: 420, costUsd: 0.92 },
    change: { files: 3, added: 41, removed: 37 },
    pullRequest: { number: 212, state: 'merged' },
  },
  {
    ...{ text: '@builder Add CSV export to the invoices page', minutesAgo: 300, costUsd: 3.17 },
    change: { files: 9, added: 312, removed: 18 },
    pullRequest: { number: 214, checks: ci('passed'), review: 'approved' },
  },
  {
    ...{ text: '@fixer Fix the flaky retry test', minutesAgo: 180, costUsd: 0.64 },
    change: { files: 2, added: 14, removed: 9 },
  },
  {
    ...{ text: '@tidy Delete the feature flags that shipped last year', minutesAgo: 25, costUsd: 1.05 },
    progress: { approvals: [{ id: 'a'.repeat(64), command: 'npm run migrate' }] },
  },
  { text: '@builder Move sessions from cookies to Redis', minutesAgo: 12, costUsd: 2.4, progress: {} },
];

async function passCheck(host: ManualHost): Promise<void> {
  const turn = await host.take();
  await host.call('check', { delivery: turn.delivery, check: { status: 'passed', output: '412 tests passed' } });
  await host.finish(turn, { type: 'final', events: [] });
}

const usageOf = ({ costUsd }: Sample): HostInput<'finish'>['usage'] => ({
  tokens: Math.round(costUsd * 410_733),
  costUsd,
});

async function finish(host: ManualHost, turn: Turn, sample: Sample): Promise<void> {
  const { text, change, pullRequest } = sample;
  if (change) await addRevision(host, turn, text, { hasCheck: true }, change);
  await host.answer(turn, 'Done.', undefined, usageOf(sample));
  if (change) await passCheck(host);
  if (!pullRequest) return;
  const branch = { task: turn.task, branch: branchOf(turn).id };
  const revision = commitOf(text);
  await host.call('pullRequest', { ...branch, pullRequest: { ...OPEN_PULL_REQUEST, revision, ...pullRequest } });
  if (pullRequest.state === 'merged') await host.call('landed', { ...branch, commit: revision, isByCommand: false });
}

/** Spreads the tasks over the night, and copies some of their turns to each earlier day. The relay must be stopped. */
async function backdate(database: string, minutesAgo: Map<string, number>): Promise<void> {
  const engine = await openEngine({ database, onError: console.error });
  const db = untyped(engine.writer);
  async function rewrite<Row>(table: RecordTable<Row, string>, change: (rows: Row[]) => Row[]): Promise<void> {
    const stored = await engine.writer.selectFrom(table.name).select(['id', 'body']).execute();
    const rows = change(new RecordReader().records(table, stored));
    await db.deleteFrom(table.name).execute();
    await db
      .insertInto(table.name)
      .values(rows.map((row) => ({ ...toRecordRow(table, row) })))
      .execute();
  }
  await rewrite<Task>(recordTables.tasks, (tasks) =>
    tasks.map((task) => ({ ...task, updatedAt: task.updatedAt - (minutesAgo.get(task.id) ?? 0) * MINUTE })),
  );
  await rewrite<CountedTurn>(recordTables.countedTurns, (turns) =>
    Array.from({ length: 30 }, (_, day) =>
      turns
        .filter((_, index) => day === 0 || (day * day + day * index) % 11 > 3)
        .map((turn) => ({ ...turn, id: day === 0 ? turn.id : `${turn.id}:${day}`, at: turn.at - day * DAY })),
    ).flat(),
  );
  await engine.close();
}

/** Returns the machine of ada, who owns the agents. */
export async function createSampleTasks(scope: Scope): Promise<Machine> {
  const { url, ada, relay, addPerson } = await startWorkspace({ run: 'relay', env: { WILCO_LEASE: '1h' } }, scope);
  const people = { ada, bo: await addPerson('bo') };
  const host = await createManualHost({ url, ada: { wilco: ada.client, key: ada.home.key('identity') } });
  for (const name of ['builder', 'fixer', 'scout', 'tidy']) await host.place(name, { respondTo: 'anyone' });
  await host.beat();
  const minutesAgo = new Map<string, number>();
  const running: HostInput<'heartbeat'>['turns'] = [];
  for (const sample of SAMPLES) {
    await people[sample.by ?? 'ada'].client.send('general', sample.text);
    const [turn] = (await host.beat([], { turns: running })).turns;
    if (!turn) throw new Error(`No agent took "${sample.text}".`);
    minutesAgo.set(turn.task, sample.minutesAgo);
    const report = { ...turn, quietMs: 0, tool: null, approvals: [], usage: usageOf(sample) };
    if (sample.progress) running.push({ ...report, ...sample.progress });
    else await finish(host, turn, sample);
  }
  await host.beat([], { turns: running });
  await relay.stop();
  await backdate(ada.env.WILCO_DATABASE ?? '', minutesAgo);
  await relay.start();
  await host.beat([], { turns: running });
  return ada;
}
