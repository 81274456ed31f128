import { statSync } from 'node:fs';
import { text as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import * as workflows from '../../client/workflows.ts';
import { readText } from '../../home/files.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import { limits } from '../../protocol/limits.ts';
import { define } from '../help.ts';
import { integerParser, userError } from '../input.ts';
import { show, warn } from '../output.ts';
import { connect } from '../session.ts';
import { localClock, pluralize } from '../text/layout.ts';
import { runTable, workflowLines, workflowTable } from '../text/workflows.ts';

async function readInput(file: string): Promise<string> {
  try {
    if (file === '-') return await readAll(process.stdin);
    if (statSync(file).size <= limits.contentBytes) return readText(file);
  } catch (error) {
    throw userError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  throw userError(`${file} is too large.`);
}

async function create(file: string, { channel }: { channel: string }): Promise<void> {
  const wilco = connect();
  const withFileName = (text: string): string => (file === '-' ? text : `${file}, ${text}`);
  const saved = await workflows.save(wilco, channel, await readInput(file)).catch((error: unknown) => {
    const isInFile = error instanceof WilcoError && error.reason === 'invalid_workflow';
    throw isInFile ? new WilcoError(error.code, withFileName(error.message)) : error;
  });
  warn(...saved.warnings.map(withFileName));
  show(saved, (it) => workflowLines(it, localClock(wilco.now()), it.replaced ? 'Replaced ' : 'Saved '));
}

async function list({ channel }: { channel?: string }): Promise<void> {
  const wilco = connect();
  show(await wilco.call('workflows.list', { channel }), (all) =>
    all.length > 0
      ? workflowTable(all, localClock(wilco.now()))
      : 'There are no workflows. Create one with `wilco workflows create FILE --channel general`.',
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
  const result = await workflows.run(wilco, found, body && (await readInput(body)));
  if (result?.state === 'failed') throw userError(`The run failed: ${result.error}`);
  show(result ?? null, (it) => (it ? runTable([it], localClock(wilco.now())) : 'The run has started.'));
}

async function listRuns(workflow: string, { limit }: { limit?: number }): Promise<void> {
  const wilco = connect();
  show(await wilco.call('workflows.runs', { workflow, limit }), (all) =>
    all.length > 0 ? runTable(all, localClock(wilco.now())) : 'This workflow has not run yet.',
  );
}

async function remove(workflow: string): Promise<void> {
  const wilco = connect();
  const found = await wilco.call('workflows.get', { workflow });
  await workflows.remove(wilco, found);
  show(found, ({ name, id }) => `Deleted the workflow "${name}" (${shortId(id)}).`);
}

async function replaceAllSecrets(): Promise<void> {
  show(await connect().call('workflows.newSecrets', {}), ({ count, authors }) =>
    count === 0
      ? 'The workspace has no webhooks.'
      : [
          `Replaced the secret of ${pluralize(count, 'webhook')}, by ${authors.join(', ')}.`,
          '  Each refuses its sender until that has the new secret. Its author sees that with `wilco workflows show NAME`.',
        ],
  );
}

async function replaceSecret(workflow: string | undefined, { all = false }: { all?: boolean }): Promise<void> {
  if (all === (workflow !== undefined)) throw userError('Name one workflow, or use --all.');
  if (workflow === undefined) return replaceAllSecrets();
  const wilco = connect();
  show(await wilco.call('workflows.newSecret', { workflow }), (it) => [
    ...workflowLines(it, localClock(wilco.now()), 'Replaced the secret of '),
    '  The old secret no longer works.',
  ]);
}

export function register(program: Command): void {
  const createExample = 'workflows create ci-failed.yaml --channel general';
  const group = define(
    program,
    'workflows',
    'manage workflows, which start work on a message, a schedule or a webhook',
    createExample,
    'workflows list',
  );
  define(group, 'create <file>', 'save a workflow, replacing yours of the same name in that channel', createExample)
    .requiredOption('--channel <channel>', 'the channel that the workflow watches and posts in')
    .action(create);
  define(group, 'list', 'list the workflows that you can read', 'workflows list')
    .option('--channel <channel>', "list only this channel's workflows")
    .action(list);
  define(group, 'show <workflow>', "show a workflow's source and its webhook", 'workflows show "CI failed"').action(
    showOne,
  );
  define(group, 'run <workflow>', 'run one of your workflows now', 'workflows run "CI failed" --body event.json')
    .option('--body <file>', "a JSON file to use as the webhook's body; - for standard input")
    .action(run);
  define(group, 'runs <workflow>', "list a workflow's latest runs", 'workflows runs "CI failed"')
    .option('--limit <n>', 'how many runs to show (default: 20)', integerParser('--limit', 1, 200))
    .action(listRuns);
  define(group, 'new-secret [workflow]', "replace a webhook's secret", 'workflows new-secret "CI failed"')
    .option('--all', "replace every webhook's secret, whoever wrote it (for the workspace's owner)")
    .action(replaceSecret);
  define(group, 'delete <workflow>', 'delete a workflow, and stop its runs', 'workflows delete "CI failed"').action(
    remove,
  );
}
