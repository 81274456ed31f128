import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { defaultCommitMessage, land } from '../../client/tasks.ts';
import { shortCommit } from '../../protocol/commits.ts';
import { type RevisionView, type TaskBranchView, taskLimits } from '../../protocol/tasks.ts';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog, useCloseOwnDialog } from '../ui/dialogs.tsx';
import { Field } from '../ui/field.tsx';
import { InlineError, Loaded } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { useAction } from '../ui/use-action.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { useDraft } from './comments/drafts.ts';
import { Conflict } from './conflict.tsx';
import { formatCount } from './format.ts';
import { type Task, useTask } from './queries.ts';
import { branchOf, newerThan } from './revisions.ts';
import { submitOnModEnter } from './submit-on-mod-enter.ts';
import { CheckResult, Counts, RevisionState } from './summary.tsx';

interface Props {
  task: Task;
  revision: RevisionView;
  branch: TaskBranchView;
}

function LandForm({ task, revision, branch }: Props): ReactNode {
  const { wilco, refresh } = useWorkspace();
  const close = useCloseOwnDialog();
  const [draft, drafts] = useDraft(task.id);
  const message = draft.commit?.branch === branch.id ? draft.commit.message : defaultCommitMessage(task, branch);
  const force = revision.check !== null && revision.check.status !== 'passed';
  // A conflict from before may be gone by now, so only one that this dialog has met hides its button.
  const [hasTried, setTried] = useState(false);
  const { run, busy, error } = useAction(
    async () => {
      try {
        await land(wilco, task, branch, { revision: revision.commit, message, force });
      } finally {
        await refresh();
        setTried(true);
      }
      drafts.update({ commit: null });
      close();
      toast(`Revision ${revision.number} has landed on ${branch.baseBranch}.`);
    },
    { inline: true },
  );
  const newer = newerThan(task, revision);
  const hasMetConflict = hasTried && branch.conflict?.with === 'base' && task.state !== 'working';
  const mayLand = busy || !(newer || branch.outcome || hasMetConflict);
  const isOver = hasMetConflict || (hasTried && branch.outcome !== null);
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (mayLand && !busy) void run();
      }}
    >
      <div className="stack tight">
        <p>
          <Counts {...revision} /> from <code>{shortCommit(revision.commit)}</code>, as one commit on{' '}
          <code>{branch.baseBranch ?? 'no branch'}</code> in {branch.repository}.
        </p>
        <CheckResult task={task} revision={revision} />
      </div>
      <Field label="Commit message" hint="Wilco adds trailers that name the task, the revision and its agents.">
        {(control) => (
          <textarea
            {...control}
            // biome-ignore lint/a11y/noAutofocus: the form can appear after its dialog has opened
            autoFocus
            required
            rows={4}
            maxLength={taskLimits.messageLength}
            value={message}
            onChange={({ target }) => drafts.update({ commit: { branch: branch.id, message: target.value } })}
            onKeyDown={submitOnModEnter}
          />
        )}
      </Field>
      {mayLand && draft.comments.length > 0 && (
        <p className="callout" data-tone="warn">
          You have {formatCount(draft.comments.length, 'unsent comment')} on this task.
        </p>
      )}
      {newer && (
        <p className="callout" data-tone="warn" role="alert">
          Only the newest revision can land.
          <Link href={paths.task(task.id, newer.commit)} onClick={closeDialog}>
            Review revision {newer.number}
          </Link>
        </p>
      )}
      {branch.outcome && !busy && <RevisionState task={task} revision={revision} />}
      <Conflict task={task} revision={revision} onAsked={close} />
      {mayLand && <InlineError error={error} />}
      <div className="dialog-actions">
        {/* When a try ends in a conflict or has landed after all, Land goes, and this button is made anew to take over its focus. */}
        <Button key={`${isOver}`} autoFocus={isOver} onClick={closeDialog}>
          {mayLand && !busy ? 'Cancel' : 'Close'}
        </Button>
        {mayLand && (
          <Button type="submit" variant={force ? 'danger' : 'primary'} busy={busy} disabled={!message.trim()}>
            {busy ? 'Landing…' : force ? 'Land anyway' : 'Land'}
          </Button>
        )}
      </div>
    </form>
  );
}

/** Keeps to the revision that it was opened for, whatever happens to the task meanwhile. */
export default function LandDialog({ id, commit }: { id: string; commit: string }): ReactNode {
  const query = useTask(id);
  const revision = query.data?.revisions.find((it) => it.commit === commit);
  return (
    <Dialog title={`Land revision ${revision?.number ?? ''}`} onClose={closeDialog}>
      <Loaded query={query}>
        {(task) => {
          const branch = revision && branchOf(task, revision);
          return revision && branch && <LandForm task={task} revision={revision} branch={branch} />;
        }}
      </Loaded>
    </Dialog>
  );
}
