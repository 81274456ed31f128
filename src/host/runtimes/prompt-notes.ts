// What the host tells an agent about its worktree.
import type { SetUpFailure } from '../worktrees/set-up.ts';
import type { HostNote } from './runtime.ts';

export const setUpNote = ({ task, cause }: SetUpFailure): HostNote => ({
  instruction: `Your worktree is not fully set up: Wilco could not ${task}.`,
  detail: cause,
});

export const conflictNote = (files: string[]): HostNote => ({
  instruction:
    'Newer work is being merged into your worktree, and it conflicts with yours in the files below. ' +
    'Resolve each conflict so that the intent of both sides is kept, and leave no conflict markers.',
  detail: files.join('\n'),
});

export const failedCheckNote = (command: string, output: string): HostNote => ({
  instruction:
    "Your owner's check has failed on the task's newest work. Its command and output are below. Fix the cause, and say " +
    'what you changed. Do not weaken the check. If the work is not the cause, change nothing and say so.',
  detail: `$ ${command}\n${output}`,
});
