// The words for a turn that nobody asked for.
import type { AutomaticType } from './tasks.ts';

interface Words {
  /** What the delivery brings. It follows "the". */
  name: string;
  plural: string;
  /** What begins and ends. It follows "the". */
  work: string;
  /** A notice's subject. */
  of(agent: string): string;
  /** Why the agent was prompted, and so has answered. */
  answered(agent: string): string;
}

export const AUTOMATIC_WORDS: Record<AutomaticType, Words> = {
  check: {
    name: 'check',
    plural: 'checks',
    work: 'check',
    of: (agent) => `The check of ${agent}'s work`,
    answered: (agent) => `the check failed, and ${agent} has worked on that`,
  },
  merge: {
    name: 'merge',
    plural: 'merges',
    work: 'merge',
    of: (agent) => `The merge of ${agent}'s work`,
    answered: (agent) => `the merge had conflicts, and ${agent} has worked on that`,
  },
  feedback: {
    name: "pull request's feedback",
    plural: 'rounds of feedback',
    work: "work on the pull request's feedback",
    of: (agent) => `The feedback on ${agent}'s pull request`,
    answered: (agent) => `${agent} has worked on the pull request's feedback`,
  },
};

/** Follows a recipient's name, and tells this delivery from the ask that has the same message. */
export const automaticSuffix = (type: AutomaticType | undefined): string =>
  type ? ` (the ${AUTOMATIC_WORDS[type].name})` : '';
