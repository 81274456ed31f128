// What a check is: it gathers facts, and then judges them by a pure function.
import type { ChatOrder } from '../../home/chat-messages.ts';
import type { Scene } from './scene.ts';

/** `error`: something does not work. `warning`: it works badly, or may soon fail. `info`: it may well be meant so. */
export const levels = ['error', 'warning', 'info'] as const;
export type Level = (typeof levels)[number];

export interface Finding {
  /** Names the cause. Each has a row in docs/troubleshooting.md. */
  check: string;
  level: Level;
  message: string;
  fix: string;
  /** The agent that it keeps from starting. A finding that is only an `effect` of that is left out. */
  stops?: { agent: string; is: 'cause' | 'effect' };
  /** What `--fix` does about it. `plan` follows "would" and "could not". */
  repair?: { plan: string; done: string; order: ChatOrder };
}

const at =
  (level: Level) =>
  (check: string, message: string, fix: string): Finding => ({ check, level, message, fix });

export const error = at('error');
export const warning = at('warning');
export const info = at('info');

export interface Check<Facts> {
  name: string;
  /** Changes nothing. Null where this home has nothing of the kind. */
  gather(scene: Scene): Promise<Facts | null>;
  judge(facts: Facts): Finding[];
  /** A few words for when nothing is wrong. A check with none then goes unmentioned. */
  summary?(facts: Facts): string | null;
}

/** What a check needs is not to be had, for a reason that another check reports. */
export class Unchecked extends Error {}
