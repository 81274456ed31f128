// The title of each card and of its notification. A notification may show on a locked screen, so no title quotes a
// message.
import { wantsToConnect } from '../../protocol/explain.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { describePullRequestWait } from '../../protocol/pull-request-lines.ts';
import type { TaskView } from '../../protocol/tasks.ts';
import { plural } from '../ui/text.tsx';

export type Needs = Output<'needs'>;

function titleOfTask(task: TaskView): string {
  const { agents, branches } = task;
  const wait = describePullRequestWait(task);
  if (wait) return `A task waits for ${wait}`;
  return branches.some(({ conflict }) => conflict)
    ? 'A task has a conflict'
    : `${branches.findLast(({ outcome }) => !outcome)?.revision.agent ?? agents[0]} has changes for you to review`;
}

export const cardTitles: { [Category in keyof Needs]: (need: Needs[Category][number]) => string } = {
  approvals: ({ agent, kind, command }) =>
    `${agent} ${kind === 'network' ? wantsToConnect(command) : 'asks for your approval'}`,
  runtimeQuestions: ({ agent, kind }) =>
    kind === 'plan' ? `${agent} has a plan for you to approve` : `${agent} is waiting for your answer`,
  questions: ({ from }) => `${from} has a question for you`,
  tasks: titleOfTask,
  budgets: ({ from, automatic }) => `${from}'s ${automatic === 'feedback' ? 'pull request' : 'chain'} is out of budget`,
  declined: ({ from, to }) => `${to} declined an ask from ${from}`,
  escalations: ({ agent, count }) => `${agent.name} has ${plural(count, 'message')} stuck`,
  agents: ({ name, status }) => `${name} ${status === 'crashed' ? 'has crashed' : 'needs a new login'}`,
  workflows: ({ author }) => `One of ${author}'s workflows has failed`,
};
