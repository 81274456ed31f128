// Control commands (kind 3701). They are signed so that a host does not have to trust the relay.
import { z } from 'zod';
import { digest, jsonOf, type NostrEvent, type Template, tagValue } from './event.ts';
import { Kind } from './kinds.ts';
import { findProblemWithAnswer } from './question-answers.ts';
import { type Question, type QuestionAnswer, questionAnswerSchema, questionDigest } from './questions.ts';
import { type Rule, ruleId } from './rules.ts';

/** Actions whose `p` tag names an agent. */
const agentActions = [
  'start',
  'stop',
  'sleep',
  'restart',
  'ping',
  'logs',
  'settings',
  'commands',
  'approve',
  'deny',
  'answer',
  'rules',
  'add_rule',
  'remove_rule',
] as const;
/**
 * Actions whose `p` tag names a host.
 * - `survey` asks which runtimes the host has.
 * - `prepare` has the host create a new agent's key.
 * - `place` sends the attestation for that key.
 * - `admit` sets whom one of the host's chats answers.
 * - `land` and `discard` end a task's branch, or push it to a pull request.
 * - `auto_push` sets whether a branch's new revisions are pushed without that.
 */
export const hostActions = ['survey', 'prepare', 'place', 'admit', 'land', 'discard', 'auto_push'] as const;

export const actionSchema = z.enum([...agentActions, ...hostActions]);
export type Action = z.infer<typeof actionSchema>;

/** `content` has the action's arguments, which only the host parses. */
export const commandTemplate = (target: string, action: Action, content = ''): Template => ({
  kind: Kind.command,
  tags: [
    ['p', target],
    ['action', action],
  ],
  content,
});

/** Makes control characters visible. Otherwise part of a command could be hidden from the person who approves it. */
export const escapeControlCharacters = (command: string): string =>
  command.replace(/(?!\n)[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

export interface Decision {
  request: string;
  /** The digest of the command that the owner was shown. */
  shown: string;
  always: boolean;
  /** With `always`: the id of the rule that the owner was shown. */
  rule: string | undefined;
}

export function decisionTemplate(
  agent: string,
  action: 'approve' | 'deny',
  request: { id: string; command: string; rule?: Rule },
  always: boolean,
): Template {
  const { kind, tags, content } = commandTemplate(agent, action, digest(request.command));
  const alwaysTag = request.rule ? ['always', ruleId(request.rule)] : ['always'];
  return { kind, content, tags: [...tags, ['request', request.id], ...(always ? [alwaysTag] : [])] };
}

/** The approval request or the question that a command is about. */
export const requestIdOf = (event: NostrEvent): string => tagValue(event, 'request') ?? '';

export const readDecision = (event: NostrEvent): Decision => ({
  request: requestIdOf(event),
  shown: event.content,
  always: event.tags.some(([name]) => name === 'always'),
  rule: tagValue(event, 'always'),
});

/** Answers a question exactly as it was shown. A null answer skips it. */
export function answerTemplate(
  agent: string,
  shown: Question & { id: string },
  answer: QuestionAnswer | null,
): Template {
  const { kind, tags, content } = commandTemplate(agent, 'answer', JSON.stringify(answer));
  return { kind, content, tags: [...tags, ['request', shown.id], ['shown', questionDigest(shown)]] };
}

/** Reads a command's answer to this question. The answer counts only if `problem` is null. */
export function readAnswer(
  event: NostrEvent,
  question: Question,
): { answer: QuestionAnswer | null; problem: string | null } {
  if (tagValue(event, 'shown') !== questionDigest(question))
    return { answer: null, problem: 'the question that was shown is not the one that the agent asked' };
  const { success, data } = jsonOf(questionAnswerSchema.nullable()).safeParse(event.content);
  if (!success) return { answer: null, problem: 'an answer is a JSON object of values by field name, or null' };
  return { answer: data, problem: findProblemWithAnswer(question, data) };
}

/**
 * The owner's consent for an agent to run one ask that it declined, with exactly this text. It is sent with `retry`.
 */
export const consentTemplate = (agent: string, delivery: string, text: string): Template => ({
  kind: Kind.command,
  tags: [
    ['p', agent],
    ['action', 'run'],
    ['delivery', delivery],
  ],
  content: digest(text),
});

/** Whether an event is such a consent. The caller checks the signature. Without `text`, consent to any text counts. */
export const isConsent = (event: NostrEvent, ask: { owner: string; delivery: string; text?: string }): boolean =>
  event.kind === Kind.command &&
  event.pubkey === ask.owner &&
  tagValue(event, 'action') === 'run' &&
  tagValue(event, 'delivery') === ask.delivery &&
  (ask.text === undefined || event.content === digest(ask.text));

export type ThreadCommand = 'cancel' | 'shutdown' | 'rotate';

/** A message that is only mentions and one of `!cancel`, `!shutdown` and `!rotate`. */
export function threadCommandIn(text: string): ThreadCommand | null {
  const words = text.length > 4000 || !text.includes('!') ? [] : text.toLowerCase().split(/[\s,]+/);
  const [word, ...others] = words.filter((it) => it !== '' && !/^[*_(]*(@|nostr:)/.test(it));
  return others.length === 0
    ? ((['cancel', 'shutdown', 'rotate'] as const).find((name) => word === `!${name}`) ?? null)
    : null;
}
