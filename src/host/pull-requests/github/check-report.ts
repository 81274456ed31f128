// What a check run has to say: its own summary, the files and lines that it marked, and its log.
import { z } from 'zod';
import { MINUTE } from '../../../protocol/time.ts';
import { toPlainText } from '../../core/plain-text.ts';
import { ProblemError } from '../problem.ts';
import type { RepositoryApi } from './api.ts';
import { excerptOfLog } from './job-log.ts';
import { visibleText, withoutInvisible } from './visible-text.ts';

export const checkRunSchema = z.object({
  id: z.int(),
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullish(),
  completed_at: z.string().nullish(),
  html_url: z.string().nullish(),
  details_url: z.string().nullish(),
  app: z.object({ slug: z.string().optional() }).nullish(),
  check_suite: z.object({ id: z.int() }).nullish(),
  output: z
    .object({
      title: z.string().nullish(),
      summary: z.string().nullish(),
      text: z.string().nullish(),
      annotations_count: z.int().optional(),
    })
    .nullish(),
});
export type CheckRun = z.infer<typeof checkRunSchema>;

const annotationsSchema = z.array(
  z.object({
    path: z.string(),
    start_line: z.int().nullish(),
    annotation_level: z.string().nullish(),
    message: z.string().nullish(),
  }),
);

/** An agent hears of a check only once, so for this long after its end, an outage is waited out. */
const PATIENCE_MS = 10 * MINUTE;
const SEPARATOR = '\n\n';

export const isActionsJob = ({ app }: CheckRun): boolean => app?.slug === 'github-actions';

export const startOf = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, maxLength - 1)}…`.slice(0, maxLength);

async function readAnnotations(api: RepositoryApi, { id }: CheckRun): Promise<string> {
  // One page is more than fits in a report.
  const path = `/check-runs/${id}/annotations?per_page=100`;
  const all = await api.get(
    { path, action: 'read the annotations of a check of', mayBeMissing: true },
    annotationsSchema,
  );
  const failures = all.filter(({ annotation_level }) => annotation_level === 'failure');
  const lines = (failures.length > 0 ? failures : all).map(({ path, start_line, message }) => {
    // Actions files what is about no file under this folder.
    const place = path === '.github' ? '' : `${path}${start_line ? `:${start_line}` : ''}: `;
    return place + (message ?? '');
  });
  return withoutInvisible(toPlainText(lines.join('\n')));
}

async function readJobLog(api: RepositoryApi, { id }: CheckRun, maxLength: number): Promise<string> {
  let excerpt = '';
  // A job has the id of its check run.
  const resource = { path: `/actions/jobs/${id}/logs`, action: 'read the log of a check of', mayBeMissing: true };
  await api.download(resource, async (text) => {
    excerpt = await excerptOfLog(text, maxLength);
  });
  return excerpt;
}

/** Says why a part is missing, unless a later poll is likely to get it. */
function explainMissing(part: string, ageMs: number | null, error: unknown): string {
  if (!(error instanceof ProblemError)) throw error;
  const { code, cause } = error.problem;
  const isRecent = ageMs !== null && ageMs < PATIENCE_MS;
  if (code === 'rate_limit' || code === 'login' || (code === 'outage' && isRecent)) throw error;
  return `[No ${part}. ${cause}]`;
}

export async function readReport(api: RepositoryApi, run: CheckRun, maxLength: number): Promise<string> {
  const { title, summary, text, annotations_count } = run.output ?? {};
  const ageMs = api.ageOf(run.completed_at);
  const join = (parts: string[]): string => parts.filter(Boolean).join(SEPARATOR);
  const said = join([title, summary, text].map((part) => visibleText(toPlainText(part ?? ''))));
  const marked = annotations_count
    ? await readAnnotations(api, run).catch((error) => explainMissing('annotations', ageMs, error))
    : '';

  const room = isActionsJob(run) ? Math.floor(maxLength / 3) : maxLength;
  const marks = startOf(marked, Math.max(Math.floor(room / 2), room - said.length - SEPARATOR.length));
  const start = join([startOf(said, Math.max(0, room - marks.length - SEPARATOR.length)), marks]);
  if (!isActionsJob(run)) return start;

  const rest = Math.max(0, maxLength - start.length - SEPARATOR.length);
  const log = await readJobLog(api, run, rest).catch((error) => explainMissing('log', ageMs, error));
  return join([start, startOf(log, rest)]);
}
