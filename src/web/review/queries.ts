// Tasks, kept up to date.
import type { UseQueryResult } from '@tanstack/react-query';
import { Kind } from '../../protocol/kinds.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { MessageCache, useMessageCache } from '../workspace/message-cache.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';
import type { TaskOfMessage } from './revisions.ts';

export type Task = Output<'tasks.get'>;

const FETCH_PAUSE_MS = 200;

export const useTask = (id: string): UseQueryResult<Task> =>
  useOperation('tasks.get', { id }, { refreshOn: [Kind.statusHint] });

/** A check, a landing or work in a Solo chat can change an open task with no receipt that the user may read. */
const mayChangeSilently = (found: TaskOfMessage | null | undefined): boolean =>
  found === undefined || (found !== null && ['working', 'blocked', 'review'].includes(found.task.state));

function createTaskCache({ wilco, live }: Session): MessageCache<TaskOfMessage | null> {
  const cache = new MessageCache<TaskOfMessage | null>(async (messages) => {
    const found = await wilco.call('tasks.forMessages', { messages });
    const byMessage = new Map(found.flatMap(({ messages, ...rest }) => messages.map((id) => [id, rest])));
    return (id) => byMessage.get(id) ?? null;
  }, FETCH_PAUSE_MS);
  live.listen({
    onEvent({ kind }) {
      if (kind === Kind.statusHint) cache.invalidate((_, found) => mayChangeSilently(found));
      // An ask anywhere in a thread can begin its task, or open it again.
      if (kind === Kind.receipt) cache.invalidate(() => true);
    },
    onResume: () => cache.invalidate(() => true),
  });
  return cache;
}

/** All the messages on the screen share one call. */
export const useTaskOfMessage = (message: string): TaskOfMessage | null | undefined =>
  useMessageCache(usePerSession(createTaskCache), message);
