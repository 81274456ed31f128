// The tags of a message (kind 9): NIP-10 threads as Buzz writes them, and Wilco's own tags.
import { findTag, type NostrEvent, type Tag, tagValue } from './event.ts';
import { MAX_DURATION_MS } from './time.ts';

type Tagged = Pick<NostrEvent, 'tags'>;

export interface ThreadRef {
  root: string;
  parent: string;
}

export const threadTags = ({ root, parent }: ThreadRef): Tag[] =>
  root === parent
    ? [['e', root, '', 'reply']]
    : [
        ['e', root, '', 'root'],
        ['e', parent, '', 'reply'],
      ];

/** What a message replies to. A lone `root` or an unmarked `e` tag leaves it at the top level. */
export function readReply(event: Tagged): { parent: string; root: string | undefined } | null {
  const marked = (marker: string): string | undefined =>
    event.tags.find((tag) => tag[0] === 'e' && tag[3] === marker)?.[1];
  const parent = marked('reply');
  return parent === undefined ? null : { parent, root: marked('root') };
}

/** One attempt at a delivery. */
export interface TurnRef {
  delivery: string;
  attempt: number;
}

export interface MessageTags {
  /** The turn in which an agent wrote this. */
  turn?: TurnRef;
  /** For a chat, which has no attempts: the delivery that it last fetched. */
  cause?: string;
  /** For a chat whose person has typed since that fetch: an id for that prompt, which starts a new chain. */
  prompt?: string;
  /** The delivery that this answers. */
  answers?: string;
  /** The message's position in a long answer, counted from 1. Later parts name the first. */
  part?: { index: number; count: number; first?: string };
  /** Milliseconds after which the message's deliveries expire. */
  within?: number;
  /** You expect a reply, so a person's delivery stays open after they have seen the message. */
  question?: boolean;
  /** Ask only the members who are mentioned. */
  aside?: boolean;
  /** Interrupt the recipient's turn in this thread. The turn then continues with this text. */
  now?: boolean;
}

export function encodeMessageTags({
  turn,
  cause,
  prompt,
  answers,
  part,
  within,
  question,
  aside,
  now,
}: MessageTags): Tag[] {
  const tags: Tag[] = [];
  if (turn) tags.push(['turn', turn.delivery, String(turn.attempt)]);
  if (cause) tags.push(['cause', cause]);
  if (prompt) tags.push(['prompt', prompt]);
  if (answers) tags.push(['answer', answers]);
  if (part) tags.push(['part', String(part.index), String(part.count), ...(part.first ? [part.first] : [])]);
  if (within) tags.push(['within', String(Math.ceil(within))]);
  if (question) tags.push(['question']);
  if (aside) tags.push(['aside']);
  if (now) tags.push(['now']);
  return tags;
}

const positive = (text: string | undefined): number | undefined =>
  text !== undefined && /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined;

/** Other clients may use these tag names for other purposes, so a tag that does not parse is ignored. */
export function readMessageTags(event: Tagged): MessageTags {
  const [, delivery, attemptText] = findTag(event, 'turn') ?? [];
  const [, indexText, countText, first] = findTag(event, 'part') ?? [];
  const [attempt, index, count] = [attemptText, indexText, countText].map(positive);
  const within = positive(tagValue(event, 'within'));
  return {
    turn: delivery && attempt ? { delivery, attempt } : undefined,
    cause: tagValue(event, 'cause'),
    prompt: tagValue(event, 'prompt'),
    answers: tagValue(event, 'answer'),
    part: index && count && index <= count ? { index, count, first } : undefined,
    within: within && Math.min(within, MAX_DURATION_MS),
    question: findTag(event, 'question') !== undefined,
    aside: findTag(event, 'aside') !== undefined,
    now: findTag(event, 'now') !== undefined,
  };
}

/** The idempotency key. It lets a write be signed again and repeated without being stored twice. */
export const writeKeyTag = (key: string): Tag => ['key', key];

export const readWriteKey = (event: Tagged): string | undefined => tagValue(event, 'key');

export const turnKey = ({ delivery, attempt }: TurnRef): string => `${delivery}/${attempt}`;
