import type { Command } from 'commander';
import { limits } from '../../protocol/limits.ts';
import { TASKS_PER_GROUP } from '../../protocol/operations/task-lists.ts';
import { define } from '../help.ts';
import { integerParser, optionParser, parseHandleArgument, parsePastTime } from '../input.ts';
import { type ListOptions, listTasks, markAsSeen, parseStates } from '../list-tasks.ts';
import { show } from '../output.ts';
import { openSession } from '../session.ts';
import { handleOf, loadTaskHistory, taskIdOrCurrent } from '../task-lookup.ts';
import { localClock } from '../text/layout.ts';
import { taskCard } from '../text/tasks.ts';

async function showOne(id: string | undefined, { markSeen }: ListOptions): Promise<void> {
  const session = openSession();
  const { wilco } = session;
  const [task, viewer] = await Promise.all([
    loadTaskHistory(wilco, await taskIdOrCurrent(session, id)),
    handleOf(wilco),
  ]);
  show(task, (safe) => taskCard(safe, task, viewer, localClock(wilco.now())));
  if (markSeen) await markAsSeen(wilco, [task], false);
}

export function register(program: Command): void {
  define(
    program,
    'tasks [id]',
    'list tasks by whose move it is, or show one',
    'tasks',
    'tasks --since 12h',
    'tasks --agent builder --state review,blocked',
    'tasks 3fa2b1c4',
  )
    .option('--agent <name>', 'only the tasks that this agent has worked on', parseHandleArgument)
    .option('--by <handle>', 'only the tasks that this person asked for', parseHandleArgument)
    .option('--state <states>', 'only the tasks in these states, such as review,blocked', parseStates)
    .option(
      '--since <time>',
      'leave out the tasks that ended before this, such as 12h or 2026-03-01',
      optionParser('--since', (text) => parsePastTime(text, Date.now())),
    )
    .option('--all', 'also list the finished tasks that you have seen')
    .option('--mark-seen', 'mark the listed tasks as seen; without a filter, all older ones too')
    .option(
      '--limit <n>',
      `how many to show of each group (default: ${TASKS_PER_GROUP}), or with --json in all (default: 100)`,
      integerParser('--limit', 1, limits.eventsPerFilter),
    )
    .action((id: string | undefined, options: ListOptions) =>
      id === undefined ? listTasks(options) : showOne(id, options),
    );
  define(
    program,
    'task [id]',
    'show one task; for an agent, by default the one that it is working on',
    'task 3fa2b1c4',
  ).action(showOne);
}
