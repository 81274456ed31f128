import { statSync } from 'node:fs';
import { text as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import * as workflows from '../../client/workflows.ts';
import { readText } from '../../home/files.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import { limits } from '../../protocol/limits.ts';
import { define } from '../help.ts';
import { refuse, wholeNumber } from '../input.ts';
import { show, warn } from '../output.ts';
import { connect } from '../session.ts';
import { localClock } from '../text/layout.ts';
import { runTable, workflowLines, workflowTable } from '../text/workflows.ts';

async function read(file: string): Promise<string> {
  try {
    if (file === '-') return await readAll(process.stdin);
    if (statSync(file).size <= limits.contentBytes) return readText(file);
  } catch (error) {
    throw refuse(`Cannot read ${file}: ${messageOf(error)}`);
  }
  throw refuse(`${file} is too large.`);
}

async function create(file: string, { channel }: { channel: string }): Promise<void> {
  const wilco = connect();
  const located = (text: string): string => (file === '-' ? text : `${file}, ${text}`);
  const saved = await workflows.save(wilco, channel, await read(file)).catch((error: unknown) => {
    const isInFile = error instanceof WilcoError && error.reason === 'invalid_workflow';
    throw isInFile ? new WilcoError(error.code, located(error.message)) : error;
  });
  warn(...saved.warnings.map(located));
  show(saved, (it) => workflowLines(it, localClock(wilco.now()), it.replaced ? 'Replaced ' : 'Saved '));
}

async function list({ channel }: { channel?: string }): Promise<void> {
  const wilco = connect();
  show(await wilco.call('workflows.list', { channel }), (all) =>
    all.length > 0
      ? workflowTable(all, localClock(wilco.now()))
      : 'There is no workflow. Save one: `wilco workflows create FILE --channel general`.',
  );
}

async function showOne(workflow: string): Promise<void> {
  const wilco = connect();
  show(await wilco.call('workflows.get', { workflow }), (it) => [
    ...workflowLines(it, localClock(wilco.now())),
    '',
    it.source.trimEnd(),
  ]);
}

async function run(workflow: string, { body }: { body?: string }): Promise<void> {
  const wilco = connect();
  const found = await wilco.call('workflows.get', { workflow });
  const ran = await workflows.run(wilco, found, body && (await read(body)));
  if (ran?.state === 'failed') throw refuse(`The run failed: ${ran.error}`);
  show(ran ?? null, (it) => (it ? runTable([it], localClock(wilco.now())) : 'The run has begun.'));
}

async function runs(workflow: string, { limit }: { limit?: number }): Promise<void> {
  const wilco = connect();
  show(await wilco.call('workflows.runs', { workflow, limit }), (all) =>
    all.length > 0 ? runTable(all, localClock(wilco.now())) : 'It has not run yet.',
  );
}

async function remove(workflow: string): Promise<void> {
  const wilco = connect();
  const found = await wilco.call('workflows.get', { workflow });
  await workflows.remove(wilco, found);
  show(found, ({ name, id }) => `Deleted the workflow "${name}" (${shortId(id)}).`);
}

export function register(program: Command): void {
  const first = 'workflows create ci-failed.yaml --channel general';
  const group = define(
    program,
    'workflows',
    'start work by a message, a schedule or a webhook',
    first,
    'workflows list',
  );
  define(group, 'create <file>', 'save a workflow, in place of mine of that name there', first)
    .requiredOption('--channel <channel>', 'where it listens and posts')
    .action(create);
  define(group, 'list', 'show the workflows that I can read', 'workflows list')
    .option('--channel <channel>', 'only those of one channel')
    .action(list);
  define(group, 'show <workflow>', 'show its file, and its webhook', 'workflows show "CI failed"').action(showOne);
  define(group, 'run <workflow>', 'run one of mine now', 'workflows run "CI failed" --body event.json')
    .option('--body <file>', "JSON that stands in for a webhook's body; - for standard input")
    .action(run);
  define(group, 'runs <workflow>', 'show its newest runs', 'workflows runs "CI failed"')
    .option('--limit <n>', 'how many (default: 20)', wholeNumber('--limit', 1, 200))
    .action(runs);
  define(group, 'delete <workflow>', 'delete one, and end its runs', 'workflows delete "CI failed"').action(remove);
}
