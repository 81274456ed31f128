// A doctor check gathers data, and then evaluates it with a pure function.
import type { ChatCommand } from '../../home/chat-messages.ts';
import type { CheckContext } from './context.ts';

/** `error`: something does not work. `warning`: it works badly, or may soon fail. `info`: it may be intentional. */
export const severities = ['error', 'warning', 'info'] as const;
export type Severity = (typeof severities)[number];

export interface Finding {
  /** The finding's id, such as `relay.down`. Each id has a row in docs/troubleshooting.md. */
  check: string;
  level: Severity;
  message: string;
  fix: string;
  /** The agents that this problem keeps from starting. An `effect` is not reported if a `cause` was found too. */
  stops?: { agents: string[]; role: 'cause' | 'effect' };
  /** What `--fix` does about the problem. `plan` completes "Would …" and "Could not …". */
  repair?: { plan: string; done: string; command: ChatCommand };
}

const findingFactory =
  (level: Severity) =>
  (check: string, message: string, fix: string): Finding => ({ check, level, message, fix });

export const error = findingFactory('error');
export const warning = findingFactory('warning');
export const info = findingFactory('info');

export interface Check<Data> {
  name: string;
  /** Must not change anything. Returns null if the check does not apply to this home. */
  gather(context: CheckContext): Promise<Data | null>;
  evaluate(data: Data): Finding[];
  /** A short status to show when nothing is wrong. Without a summary, a passing check is not listed. */
  summary?(data: Data): string | null;
}

/** Thrown when something that a check needs is unavailable, for a reason that another check reports. */
export class CheckSkipped extends Error {}
