// What the host tells an agent about its worktree.
import type { Feedback } from '../../protocol/pull-requests.ts';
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

const FEEDBACK_INSTRUCTIONS: Partial<Record<Feedback['type'], string>> = {
  check:
    "CI has failed on the pull request with this task's work. What it reported is below. Fix the cause, and say what " +
    'you changed. Do not weaken a check. If the work is not the cause, change nothing and say so.',
  comment:
    "People with write access have commented on the pull request with this task's work. Make the changes to its code " +
    'that they ask for, or say why not. Your answer goes to this thread, and not to them. If nothing is asked, call `ack`.',
};

/** A conflict gets its note from the merge itself. */
export const feedbackNotes = (feedback: Feedback[]): HostNote[] =>
  Object.entries(FEEDBACK_INSTRUCTIONS).flatMap(([type, instruction]) => {
    const texts = feedback.filter((it) => it.type === type).map(({ text }) => text);
    return texts.length > 0 ? { instruction, detail: texts.join('\n\n---\n\n'), from: 'external:pull_request' } : [];
  });
