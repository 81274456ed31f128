// Checks that each mention was stored, and was answered once, in the right thread.
import type { History, Message } from '../history.ts';
import {
  type Ask,
  agentsOwnText,
  answerText,
  askText,
  fixText,
  NOTHING_TO_FIX,
  parseAsk,
  progressText,
} from '../messages.ts';
import { groupBy } from './group.ts';

export interface AnswerReport {
  lost: string[];
  doubled: string[];
  misplaced: string[];
  /** The number of mentions, from people and from agents. */
  asks: number;
  answered: number;
}

const messageKey = (from: string, text: string): string => `${from}: ${agentsOwnText(text)}`;

export function checkAnswers({ accepted, messages, receipts, followed }: History): AnswerReport {
  const stored = new Map(messages.map((message) => [message.id, message]));
  const bySenderAndText = groupBy(messages, ({ from, text }) => messageKey(from, text));
  const askReceipts = groupBy(receipts, ({ purpose, message }) => (purpose === 'ask' ? message : null));
  const seen = groupBy(followed, (id) => id);
  const expected = new Set(accepted.map(({ id }) => id));
  const report: AnswerReport = { lost: [], doubled: [], misplaced: [], asks: 0, answered: 0 };

  for (const { id, text, channel, thread } of accepted) {
    const message = stored.get(id);
    if (message?.text !== text) report.lost.push(`"${text}" (${id}) was accepted, and is not in the log`);
    else if (message.channel !== channel || message.thread !== thread)
      report.misplaced.push(`"${text}" (${id}) is not where it was sent`);
  }

  function checkAsk(ask: Message, { job, to, onward }: Ask): void {
    const name = `"${ask.text}" (${ask.id})`;
    const trace = askReceipts.get(ask.id)?.filter((receipt) => receipt.to === to) ?? [];
    const last = trace.at(-1);
    const answers = bySenderAndText.get(messageKey(to, answerText(job))) ?? [];
    const count = new Set([...answers.map(({ id }) => id), ...trace.flatMap(({ answer }) => answer ?? [])]).size;
    const isAnswered = last?.state === 'answered';
    report.asks++;
    if (!last) report.lost.push(`${name} has no delivery`);
    // A drill's agents never ack, and an ack causes no notice, so an acked ask would be lost silently.
    if (last?.state === 'acked') report.lost.push(`${name} was closed with no answer`);
    // Everyone may ask every agent, so the asker's key was not recognised.
    if (last?.state === 'declined') report.lost.push(`${name} was declined`);
    if (bySenderAndText.get(messageKey(ask.from, ask.text))?.[0] !== ask)
      report.doubled.push(`${name} is stored twice`);
    if (count > 1) report.doubled.push(`${name} has ${count} answers`);
    const passedOn = onward.length > 0 ? (bySenderAndText.get(messageKey(to, askText(job, onward))) ?? []) : undefined;
    const replies = [
      ...answers,
      ...(passedOn ?? []),
      ...(bySenderAndText.get(messageKey(to, progressText(job))) ?? []),
      ...(bySenderAndText.get(messageKey(to, fixText(job))) ?? []),
    ];
    for (const reply of replies) expected.add(reply.id);
    if (replies.some(({ channel, thread }) => channel !== ask.channel || thread !== ask.thread))
      report.misplaced.push(`${name} was answered in another thread`);
    if (isAnswered && passedOn?.length === 0) report.lost.push(`${name} was answered, and never passed on`);
    const closingAnswer = last?.answer ? stored.get(last.answer) : undefined;
    if (isAnswered && !closingAnswer) report.lost.push(`the answer to ${name} is not in the log`);
    else if (isAnswered && !answers.some(({ id }) => id === last.answer))
      report.misplaced.push(`${name} was closed by "${closingAnswer?.text}"`);
    else if (isAnswered) report.answered++;
  }

  for (const message of messages) {
    const ask = parseAsk(message.text);
    if (ask) checkAsk(message, ask);
  }
  for (const { id, text } of messages) {
    const times = seen.get(id)?.length ?? 0;
    if (times === 0) report.lost.push(`"${text}" (${id}) never reached the subscriber`);
    if (times > 1) report.doubled.push(`"${text}" (${id}) reached the subscriber ${times} times`);
    if (!expected.has(id) && agentsOwnText(text) !== NOTHING_TO_FIX)
      report.misplaced.push(`"${text}" (${id}) is neither a mention nor a reply to one`);
  }
  return report;
}
