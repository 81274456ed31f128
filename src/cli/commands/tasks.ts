import type { Command } from 'commander';
import { limits } from '../../protocol/limits.ts';
import { define } from '../help.ts';
import { integerParser, optionParser, parsePastTime } from '../input.ts';
import { isJson, note, show } from '../output.ts';
import { connect, openSession } from '../session.ts';
import { handleOf, loadTaskHistory, taskIdOrCurrent } from '../task-lookup.ts';
import { localClock } from '../text/layout.ts';
import { taskCard, taskTable } from '../text/tasks.ts';

const DEFAULT_LIMIT = 100;

interface ListOptions {
  since?: number;
  limit?: number;
}

async function list({ since, limit = DEFAULT_LIMIT }: ListOptions): Promise<void> {
  const wilco = connect();
  const tasks = await wilco.call('tasks.list', { since, limit });
  const none =
    since === undefined
      ? 'There are no tasks yet. Start one with `wilco ask AGENT TEXT`.'
      : 'No task is open, or has changed since then.';
  show(tasks, (all) => (all.length > 0 ? taskTable(all, localClock(wilco.now())) : none));
  if (tasks.length === limit && !isJson()) note('There may be more tasks. To see them, raise --limit.');
}

async function showOne(id: string | undefined): Promise<void> {
  const session = openSession();
  const { wilco } = session;
  const [task, viewer] = await Promise.all([
    loadTaskHistory(wilco, await taskIdOrCurrent(session, id)),
    handleOf(wilco),
  ]);
  show(task, (safe) => taskCard(safe, task, viewer, localClock(wilco.now())));
}

export function register(program: Command): void {
  define(
    program,
    'tasks [id]',
    'list tasks, open ones first, or show one',
    'tasks',
    'tasks --since 12h',
    'tasks 3fa2b1c4',
  )
    .option(
      '--since <time>',
      'leave out the tasks that ended before this, such as 12h or 2026-03-01',
      optionParser('--since', (text) => parsePastTime(text, Date.now())),
    )
    .option(
      '--limit <n>',
      `how many to show (default: ${DEFAULT_LIMIT})`,
      integerParser('--limit', 1, limits.eventsPerFilter),
    )
    .action((id: string | undefined, options: ListOptions) => (id === undefined ? list(options) : showOne(id)));
  define(
    program,
    'task [id]',
    'show one task; for an agent, by default the one that it is working on',
    'task 3fa2b1c4',
  ).action(showOne);
}
