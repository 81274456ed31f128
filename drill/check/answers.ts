// Whether each mention was kept, and answered once and in its place.
import type { History, Message } from '../history.ts';
import { type Ask, answerText, askText, progressText, readAsk } from '../words.ts';
import { groupBy } from './group.ts';

export interface Answers {
  lost: string[];
  doubled: string[];
  misplaced: string[];
  /** The people's mentions, and the agents' own. */
  asks: number;
  answered: number;
}

const said = (from: string, text: string): string => `${from}: ${text}`;

export function checkAnswers({ accepted, messages, receipts, followed }: History): Answers {
  const stored = new Map(messages.map((message) => [message.id, message]));
  const byWords = groupBy(messages, ({ from, text }) => said(from, text));
  const asksOf = groupBy(receipts, ({ purpose, message }) => (purpose === 'ask' ? message : null));
  const seen = groupBy(followed, (id) => id);
  const expected = new Set(accepted.map(({ id }) => id));
  const found: Answers = { lost: [], doubled: [], misplaced: [], asks: 0, answered: 0 };

  for (const { id, text, channel, thread } of accepted) {
    const message = stored.get(id);
    if (message?.text !== text) found.lost.push(`"${text}" (${id}) was accepted, and is not in the log`);
    else if (message.channel !== channel || message.thread !== thread)
      found.misplaced.push(`"${text}" (${id}) is not where it was sent`);
  }

  function checkAsk(ask: Message, { job, to, onward }: Ask): void {
    const name = `"${ask.text}" (${ask.id})`;
    const trace = asksOf.get(ask.id)?.filter((receipt) => receipt.to === to) ?? [];
    const last = trace.at(-1);
    const answers = byWords.get(said(to, answerText(job))) ?? [];
    const count = new Set([...answers.map(({ id }) => id), ...trace.flatMap(({ answer }) => answer ?? [])]).size;
    const isAnswered = last?.state === 'answered';
    found.asks++;
    if (!last) found.lost.push(`${name} has no delivery`);
    // No agent of a drill acks, and an ack earns no notice.
    if (last?.state === 'acked') found.lost.push(`${name} was closed with no answer`);
    if (byWords.get(said(ask.from, ask.text))?.[0] !== ask) found.doubled.push(`${name} is stored twice`);
    if (count > 1) found.doubled.push(`${name} has ${count} answers`);
    const passedOn = onward.length > 0 ? (byWords.get(said(to, askText(job, onward))) ?? []) : undefined;
    const replies = [...answers, ...(passedOn ?? []), ...(byWords.get(said(to, progressText(job))) ?? [])];
    for (const reply of replies) expected.add(reply.id);
    if (replies.some(({ channel, thread }) => channel !== ask.channel || thread !== ask.thread))
      found.misplaced.push(`${name} was answered in another thread`);
    if (isAnswered && passedOn?.length === 0) found.lost.push(`${name} was answered, and never passed on`);
    if (isAnswered && !stored.has(last.answer ?? '')) found.lost.push(`the answer to ${name} is not in the log`);
    else if (isAnswered && !answers.some(({ id }) => id === last.answer))
      found.misplaced.push(`${name} was closed by "${stored.get(last.answer ?? '')?.text}"`);
    else if (isAnswered) found.answered++;
  }

  for (const message of messages) {
    const ask = readAsk(message.text);
    if (ask) checkAsk(message, ask);
  }
  for (const { id, text } of messages) {
    const times = seen.get(id)?.length ?? 0;
    if (times === 0) found.lost.push(`"${text}" (${id}) never reached the subscriber`);
    if (times > 1) found.doubled.push(`"${text}" (${id}) reached the subscriber ${times} times`);
    if (!expected.has(id)) found.misplaced.push(`"${text}" (${id}) is nobody's mention, and no reply to one`);
  }
  return found;
}
