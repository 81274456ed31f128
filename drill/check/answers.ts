// Whether each mention was kept, and answered once and in its place.
import type { History, Message } from '../history.ts';
import { answerText, readAsk } from '../words.ts';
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
  const seen = new Set(followed);
  const found: Answers = { lost: [], doubled: [], misplaced: [], asks: 0, answered: 0 };

  for (const { id, text, channel, thread } of accepted) {
    const message = stored.get(id);
    if (message?.text !== text) found.lost.push(`"${text}" (${id}) was accepted, and is not in the log`);
    else if (message.channel !== channel || message.thread !== thread)
      found.misplaced.push(`"${text}" (${id}) is not where it was sent`);
  }

  function checkAsk(ask: Message, job: number, to: string): void {
    const name = `"${ask.text}" (${ask.id})`;
    const trace = asksOf.get(ask.id)?.filter((receipt) => receipt.to === to) ?? [];
    const last = trace.at(-1);
    const answers = byWords.get(said(to, answerText(job))) ?? [];
    const count = new Set([...answers.map(({ id }) => id), ...trace.flatMap(({ answer }) => answer ?? [])]).size;
    const isAnswered = last?.state === 'answered';
    found.asks++;
    if (!last) found.lost.push(`${name} has no delivery`);
    if (byWords.get(said(ask.from, ask.text))?.[0] !== ask) found.doubled.push(`${name} is stored twice`);
    if (count > 1) found.doubled.push(`${name} has ${count} answers`);
    if (answers.some(({ channel, thread }) => channel !== ask.channel || thread !== ask.thread))
      found.misplaced.push(`${name} was answered in another thread`);
    if (isAnswered && !stored.has(last.answer ?? '')) found.lost.push(`the answer to ${name} is not in the log`);
    else if (isAnswered && !answers.some(({ id }) => id === last.answer))
      found.misplaced.push(`${name} was closed by "${stored.get(last.answer ?? '')?.text}"`);
    else if (isAnswered) found.answered++;
  }

  for (const message of messages) {
    const ask = readAsk(message.text);
    if (ask) checkAsk(message, ask.job, ask.to);
    if (!seen.has(message.id)) found.lost.push(`"${message.text}" (${message.id}) never reached the subscriber`);
  }
  return found;
}
