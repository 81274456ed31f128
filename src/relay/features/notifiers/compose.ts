// Composes one push from a batch of notifications.

import { type Approval, waitingApprovals, waitingQuestions } from '../../../ledger/delivery.ts';
import { answerersOf } from '../../../policy/questions.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { AUTOMATIC_WORDS } from '../../../protocol/automatic-text.ts';
import { waitsForPerson } from '../../../protocol/delivery.ts';
import { wantsToConnect } from '../../../protocol/explain.ts';
import type { Push } from '../../../protocol/notifiers.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { NotificationBatch } from './queue.ts';

const MAX_NAMES = 5;
const MAX_LINE_LENGTH = 600;
const MAX_TEXT_LENGTH = 500;

const truncate = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;

function formatLine(notifications: NotificationBatch['notifications']): string {
  const [{ type, cause, automatic, wait }] = notifications;
  const names = [...new Set(notifications.map(({ subject }) => subject))].sort();
  const others = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : '';
  const who = names.slice(0, MAX_NAMES).join(', ') + others;
  const isOne = notifications.length === 1;
  const words = automatic && AUTOMATIC_WORDS[automatic];
  const one = words ? `The ${words.name}` : 'A message';
  const messages = isOne ? one : `${notifications.length} ${words?.plural ?? 'messages'}`;
  switch (type) {
    case 'escalation':
      return `${messages} for ${who} ${isOne ? 'is' : 'are'} stuck: ${cause}`;
    case 'approval':
      return `${who} is waiting for your approval${isOne ? '' : ` in ${notifications.length} turns`}. ${cause}`;
    case 'question':
      return `${who} is waiting for your answer${isOne ? '' : ` in ${notifications.length} turns`}. ${cause}`;
    case 'finished':
      return isOne ? `${who} has finished. ${cause}` : `${who} has finished ${notifications.length} of your requests.`;
    case 'reminder':
      return names.length === 1
        ? `Task ${who} ${cause}. Run \`wilco ${wait?.isQuestion ? 'inbox' : `tasks ${who}`}\`.`
        : `${names.length} tasks are waiting for you: ${who}. Run \`wilco tasks\`.`;
    case 'workflow':
      return `${isOne ? 'A run' : `${notifications.length} runs`} of ${who} failed: ${cause}`;
    case 'key':
      return `Your account ${who} ${cause}`;
    default:
      return `${messages} for ${who} ended as ${cause}`;
  }
}

const approvalText = ({ command, details }: Approval): string =>
  details?.kind === 'network' ? `It ${wantsToConnect(command)}` : command;

/** Reads the current text, so that a push never has text that was deleted or that the person may no longer read. */
async function loadText(
  node: RelayNode,
  { notifier, notifications: [{ type, about, message }] }: NotificationBatch,
): Promise<string | null> {
  const { store } = node;
  if (waitsForPerson(type)) {
    const delivery = about && (await store.readAsRelay(({ data }) => data.deliveries.get(about.delivery)));
    if (!delivery) return null;
    if (type === 'approval') return waitingApprovals(delivery).map(approvalText)[0] ?? null;
    const mayAnswer = answerersOf(store.directory, delivery).includes(notifier.person);
    return mayAnswer ? (waitingQuestions(delivery)[0]?.question.text ?? null) : null;
  }
  const [first] = message === null ? [] : await store.queryAsRelay().messages.withAllParts(message);
  if (!first?.entry.channel) return null;
  return mayReadChannel(store.directory, notifier.person, first.entry.channel) ? messageView(node, first).text : null;
}

function pathOf(notifications: NotificationBatch['notifications']): string {
  const [{ type, message, wait }] = notifications;
  if (wait && notifications.some((it) => it.wait?.task !== wait.task)) return 'tasks';
  if (wait) return wait.isQuestion ? 'needs-you' : `tasks/${wait.task}`;
  if (message !== null) return `m/${message}`;
  if (type === 'key') return 'settings';
  return type === 'workflow' ? 'workflows' : 'needs-you';
}

export async function composePush(node: RelayNode, batch: NotificationBatch): Promise<Push> {
  const { notifier, notifications } = batch;
  const [{ id, type }] = notifications;
  const text = notifier.withText ? await loadText(node, batch) : null;
  return {
    // If a notification joins the batch between two tries, the push gets a new id.
    id: `${id.slice(0, 24)}-${notifications.length}`,
    type,
    line: truncate(formatLine(notifications), MAX_LINE_LENGTH),
    link: `${node.addresses.url}/${pathOf(notifications)}`,
    count: notifications.length,
    text: text && truncate(text, MAX_TEXT_LENGTH),
  };
}
