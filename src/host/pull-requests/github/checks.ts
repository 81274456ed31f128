// A commit's checks. Apps such as Actions report check runs, and older CI systems report commit statuses.
import { z } from 'zod';
import { pullRequestLimits, webUrlSchema } from '../../../protocol/pull-requests.ts';
import type { ForgeCheck } from '../forge.ts';
import type { RepositoryApi } from './api.ts';
import { type CheckRun, checkRunSchema, isActionsJob, readReport, startOf } from './check-report.ts';
import { ignoreStatus } from './problems.ts';
import { toOneLine } from './visible-text.ts';

const checkRunsSchema = z.object({ check_runs: z.array(checkRunSchema) });
const statusSchema = z.object({
  context: z.string(),
  state: z.string(),
  description: z.string().nullish(),
  target_url: z.string().nullish(),
  updated_at: z.string().nullish(),
});
const statusesSchema = z.object({ statuses: z.array(statusSchema) });
const workflowRunsSchema = z.object({
  workflow_runs: z.array(z.object({ check_suite_id: z.int().optional(), workflow_id: z.int(), event: z.string() })),
});

const PASSED = ['success', 'neutral', 'skipped'];
const FAILED = ['failure', 'error', 'timed_out', 'startup_failure'];

function toStatus(outcome: string): ForgeCheck['status'] {
  if (outcome === 'pending') return 'running';
  if (PASSED.includes(outcome)) return 'passed';
  return FAILED.includes(outcome) ? 'failed' : 'stopped';
}

function outcomeOf({ status, conclusion }: CheckRun): string {
  if (status === 'completed') return conclusion ?? status;
  return status === 'waiting' ? status : 'pending';
}

function summarize(
  name: string,
  outcome: string,
  url: string | null | undefined,
  ageMs: number | null,
): Omit<ForgeCheck, 'readLog'> {
  const status = toStatus(outcome);
  return {
    name: startOf(toOneLine(name), pullRequestLimits.nameLength),
    status,
    url: webUrlSchema.safeParse(url).data ?? null,
    ageMs: status === 'running' ? null : ageMs,
  };
}

/** GitHub's `latest` is within a suite, and a workflow that is started again for a commit gets a new suite. */
async function newestRuns(api: RepositoryApi, commit: string, runs: CheckRun[]): Promise<CheckRun[]> {
  const jobs = runs.filter(isActionsJob);
  const workflowOfSuite = new Map<number | undefined, string>();
  // Jobs with one name may also be different checks, from two workflows.
  if (new Set(jobs.map(({ name }) => name)).size < jobs.length) {
    const resource = { path: `/actions/runs?head_sha=${commit}`, action: 'read the workflows of', mayBeMissing: true };
    const found = await api.list(resource, workflowRunsSchema, (it) => it.workflow_runs).catch(ignoreStatus(403, 404));
    for (const run of found ?? []) workflowOfSuite.set(run.check_suite_id, `${run.workflow_id} ${run.event}`);
  }
  const keyOf = ({ app, check_suite, name }: CheckRun): string =>
    JSON.stringify([app?.slug, workflowOfSuite.get(check_suite?.id), name]);
  return [...new Map(runs.toSorted((one, other) => one.id - other.id).map((run) => [keyOf(run), run])).values()];
}

export async function readChecks(api: RepositoryApi, commit: string): Promise<ForgeCheck[]> {
  const list = async <Body, Item>(
    path: string,
    schema: z.ZodType<Body>,
    of: (body: Body) => Item[],
  ): Promise<Item[]> => {
    const resource = { path: `/commits/${commit}/${path}`, action: 'read the checks of', mayBeMissing: true };
    // 422 is for a commit that has only just been pushed.
    return (await api.list(resource, schema, of).catch(ignoreStatus(404, 422))) ?? [];
  };
  const runs = await list('check-runs?filter=latest', checkRunsSchema, (it) => it.check_runs);
  const statuses = await list('status', statusesSchema, (it) => it.statuses);

  const fromRun = (run: CheckRun): ForgeCheck => ({
    ...summarize(run.name, outcomeOf(run), run.html_url ?? run.details_url, api.ageOf(run.completed_at)),
    readLog: (maxLength) => readReport(api, run, maxLength),
  });
  const fromStatus = (status: z.infer<typeof statusSchema>): ForgeCheck => ({
    ...summarize(status.context, status.state, status.target_url, api.ageOf(status.updated_at)),
    readLog: async (maxLength) => startOf(toOneLine(status.description ?? ''), maxLength),
  });
  return [...(await newestRuns(api, commit, runs)).map(fromRun), ...statuses.map(fromStatus)];
}
