// Resolves what a person typed to a task.
import type { Delivery } from '../../../ledger/delivery.ts';
import type { Task } from '../../../ledger/tasks.ts';
import { maySeeTask } from '../../../policy/tasks.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { readMessageTags } from '../../../protocol/message-tags.ts';
import { findAsk, taskOfThread } from '../../core/find-ask.ts';
import { type FoundId, findId } from '../../core/lookup.ts';
import type { Call } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { viewerOf } from './views.ts';

export function taskIdOf(tx: Transaction, { message, delivery }: Omit<FoundId, 'id'>): string {
  const entry = tx.data.events.get(message);
  const named = delivery ?? (entry && readMessageTags(entry.event).turn?.delivery);
  const [own] = named ? [tx.data.deliveries.get(named)] : tx.data.deliveries.where('message', message);
  return own?.task ?? taskOfThread(tx, entry?.thread ?? message);
}

/** The ask in the task's own thread that led to a turn, through any number of delegations. */
export function findAskInThread(tx: Transaction, task: Task, id: string | null): Delivery | undefined {
  const turn = id === null ? undefined : tx.data.deliveries.get(id);
  const ask = turn && findAsk(tx, turn);
  return !ask || ask.thread === task.id ? ask : findAskInThread(tx, task, ask.cause);
}

/** Finds a task that the caller may see, by its id or by that of a message or a delivery in it. */
export async function findTask(call: Call, typed: string): Promise<Task> {
  const { node, caller } = call;
  const act = { type: 'readAcrossChannels' } as const;
  const isVisible = (task: Task): boolean => maySeeTask(node.store.directory, viewerOf(call), task);
  // Its first message may be deleted, or in a channel that the caller cannot read.
  const prefix = /^[0-9a-f]{8,64}$/i.test(typed) ? typed.toLowerCase() : undefined;
  const [named, ...others] = prefix
    ? (await node.store.query(caller, act).tasks.withIdLike(prefix)).filter(isVisible)
    : [];
  if (named && others.length === 0) return named;

  const found = await findId(call, typed);
  const task = await node.store.read(caller, act, (tx) => tx.data.tasks.get(taskIdOf(tx, found)));
  if (task && isVisible(task)) return task;
  const fix = 'Run `wilco tasks` to list the tasks.';
  throw new WilcoError('not_found', `${shortId(found.id)} is not part of a task that you can see. ${fix}`);
}
