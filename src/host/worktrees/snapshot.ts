import { commitSchema } from '../../protocol/commits.ts';
import { taskLimits } from '../../protocol/tasks.ts';

/** A worktree's files as a commit, or what stands in the way. All of it is only the agent's word. */
export interface Snapshot {
  commit: string | null;
  /** The files in which a merge is not yet resolved. */
  conflicts: string[];
  /** Why there is no commit, or why another was not merged into it. */
  problems: string[];
  /** The work that a commit cannot hold. */
  omitted: string[];
}

const MAX_LINE_LENGTH = 1000;
const MAX_PROBLEMS = 5;

export function parseSnapshot(output: string): Snapshot {
  const lines = output.split('\n');
  const valuesOf = (word: string): string[] =>
    lines.flatMap((line) => (line.startsWith(`${word} `) ? line.slice(word.length + 1, MAX_LINE_LENGTH) : []));
  return {
    commit: commitSchema.safeParse(valuesOf('commit').at(-1)).data ?? null,
    conflicts: valuesOf('conflict').slice(0, taskLimits.conflictFiles),
    problems: [...new Set(valuesOf('problem'))].slice(0, MAX_PROBLEMS),
    omitted: valuesOf('omitted').slice(0, MAX_PROBLEMS),
  };
}
