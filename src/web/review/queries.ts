// Tasks, kept up to date.
import type { UseQueryResult } from '@tanstack/react-query';
import type { Output } from '../../protocol/operations/index.ts';
import { hasChanged } from '../../protocol/updates.ts';
import { MessageCache, useMessageCache } from '../workspace/message-cache.ts';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';
import type { TaskOfMessage } from './revisions.ts';

export type Task = Output<'tasks.get'>;

const FETCH_PAUSE_MS = 200;
/** A link may have only the start of an id. */
const FULL_ID = /^[0-9a-f]{64}$/;

export const useTask = (id: string): UseQueryResult<Task> =>
  useOperation('tasks.get', { id }, { refreshOn: [FULL_ID.test(id) ? ['task', id] : 'task', 'availability'] });

function createTaskCache({ wilco, live }: Session): MessageCache<TaskOfMessage | null> {
  const cache = new MessageCache<TaskOfMessage | null>(async (messages) => {
    const found = await wilco.call('tasks.forMessages', { messages });
    const byMessage = new Map(found.flatMap(({ messages, ...rest }) => messages.map((id) => [id, rest])));
    return (id) => byMessage.get(id) ?? null;
  }, FETCH_PAUSE_MS);
  live.listen({
    // An ask can begin a task, or belong to another than its thread's.
    onUpdate: (update) =>
      cache.invalidate((id, found) =>
        found
          ? hasChanged(update, 'task', found.task.id)
          : hasChanged(update, 'task', id) || hasChanged(update, 'message', id),
      ),
    onResume: () => cache.retry(),
  });
  return cache;
}

/** All the messages on the screen share one call. */
export const useTaskOfMessage = (message: string): TaskOfMessage | null | undefined =>
  useMessageCache(usePerSession(createTaskCache), message);
