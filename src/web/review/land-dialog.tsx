import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { defaultCommitMessage, land } from '../../client/tasks.ts';
import { shortCommit } from '../../protocol/commits.ts';
import { isOpenPullRequest, nameOfPullRequest, takesPushes } from '../../protocol/pull-request-lines.ts';
import type { PullRequest } from '../../protocol/pull-requests.ts';
import type { RevisionView, TaskBranchView } from '../../protocol/tasks.ts';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog, useCloseOwnDialog } from '../ui/dialogs.tsx';
import { InlineError, Loaded } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { useAction } from '../ui/use-action.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { AutoPushField } from './auto-push.tsx';
import { useDraft } from './comments/drafts.ts';
import { Conflict } from './conflict.tsx';
import { formatCount } from './format.ts';
import { rememberChoice } from './land-choice.ts';
import { CommitMessageField, PullRequestFields } from './message-fields.tsx';
import { PullRequestBadge } from './pull-request-badge.tsx';
import { type Task, useTask } from './queries.ts';
import { branchOf, newerThan } from './revisions.ts';
import { CheckResult, Counts, RevisionState } from './summary.tsx';

/** Onto the base branch, into a new pull request, or into the one that is open. */
type Mode = 'land' | 'open' | 'push';

const WORDS = {
  land: { title: 'Land', verb: 'Land', forced: 'Land anyway', busy: 'Landing…' },
  open: { title: 'Open a pull request for', verb: 'Open pull request', forced: 'Open anyway', busy: 'Opening…' },
  push: { title: 'Push', verb: 'Push', forced: 'Push anyway', busy: 'Pushing…' },
};

function modeFor(pullRequest: PullRequest | null, wantsPullRequest: boolean): Mode {
  if (!wantsPullRequest && !isOpenPullRequest(pullRequest)) return 'land';
  return takesPushes(pullRequest) ? 'push' : 'open';
}

interface Props {
  task: Task;
  revision: RevisionView;
  branch: TaskBranchView;
  mode: Mode;
  onSwitch(): void;
  /** Keeps the mode while the host works, since that work changes it. */
  holdMode(mode: Mode | null): void;
}

function Summary({ revision, branch, mode }: Pick<Props, 'revision' | 'branch' | 'mode'>): ReactNode {
  const { name, baseBranch, repository, pullRequest } = branch;
  const commit = <code>{shortCommit(revision.commit)}</code>;
  const credentials = mode !== 'land' && ' Wilco pushes with your git credentials.';
  if (mode === 'push') {
    return (
      <p>
        The changes from the last push to {commit}, as one commit{' '}
        {pullRequest?.number ? `in ${nameOfPullRequest(pullRequest)}` : `on ${name}`}.{credentials}
      </p>
    );
  }
  return (
    <p>
      <Counts {...revision} /> from {commit}, as one commit {mode === 'land' ? 'on' : 'in a pull request for'}{' '}
      <code>{baseBranch ?? 'no branch'}</code> in {repository}.{credentials}
    </p>
  );
}

function LandForm({ task, revision, branch, mode, onSwitch, holdMode }: Props): ReactNode {
  const { wilco, refresh } = useWorkspace();
  const close = useCloseOwnDialog();
  const { pullRequest } = branch;
  const pushed = mode === 'push' ? pullRequest?.revision : undefined;
  const [draft, drafts] = useDraft(task.id);
  const message =
    draft.commit?.branch === branch.id && draft.commit.pushed === pushed
      ? draft.commit.message
      : defaultCommitMessage(task, branch, mode === 'push');
  const saveMessage = (text: string): void => drafts.update({ commit: { branch: branch.id, pushed, message: text } });
  const [autoPush, setAutoPush] = useState(pullRequest?.autoPush ?? false);
  const force = revision.check !== null && revision.check.status !== 'passed';
  // A conflict from before may be gone by now, so only one that this dialog has met hides its button.
  const [hasTried, setTried] = useState(false);
  const { run, busy, error } = useAction(
    async () => {
      holdMode(mode);
      try {
        const how = { land: {}, open: { pr: true, autoPush }, push: { pr: true } }[mode];
        await land(wilco, task, branch, { revision: revision.commit, message, force, ...how });
      } finally {
        await refresh();
        setTried(true);
        holdMode(null);
      }
      drafts.update({ commit: null });
      close();
      toast(`Revision ${revision.number} ${mode === 'land' ? `has landed on ${branch.baseBranch}` : 'is pushed'}.`);
      rememberChoice(branch, mode !== 'land');
    },
    { inline: true },
  );
  const newer = newerThan(task, revision);
  const isPushed = pushed === revision.commit;
  const hasMetConflict = hasTried && branch.conflict?.with === 'base' && task.state !== 'working';
  const mayLand = busy || !(newer || branch.outcome || hasMetConflict || isPushed);
  const isOver = hasMetConflict || (hasTried && (branch.outcome !== null || isPushed));
  const MessageFields = mode === 'open' ? PullRequestFields : CommitMessageField;
  const words = WORDS[mode];
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (mayLand && !busy) void run();
      }}
    >
      <div className="stack tight">
        <Summary revision={revision} branch={branch} mode={mode} />
        <CheckResult task={task} revision={revision} />
      </div>
      {(busy || !isPushed) && <MessageFields message={message} onChange={saveMessage} />}
      {mode === 'open' && <AutoPushField checked={autoPush} onChange={setAutoPush} />}
      {mayLand && draft.comments.length > 0 && (
        <p className="callout" data-tone="warn">
          You have {formatCount(draft.comments.length, 'unsent comment')} on this task.
        </p>
      )}
      {newer && (
        <p className="callout" data-tone="warn" role="alert">
          Only the newest revision can {mode === 'land' ? 'land' : 'be pushed'}.
          <Link href={paths.task(task.id, newer.commit)} onClick={closeDialog}>
            Review revision {newer.number}
          </Link>
        </p>
      )}
      {pullRequest && isPushed && !busy && (
        <p className="callout" data-tone="quiet" role="status">
          This revision is pushed. <PullRequestBadge pullRequest={pullRequest} />
        </p>
      )}
      {branch.outcome && !busy && <RevisionState task={task} revision={revision} />}
      <Conflict task={task} revision={revision} onAsked={close} />
      {mayLand && <InlineError error={error} />}
      <div className="dialog-actions land-actions">
        {mayLand && !takesPushes(pullRequest) && (
          <Button
            variant="quiet"
            className="land-instead"
            disabled={busy}
            onClick={(event) => event.detail < 2 && onSwitch()}
          >
            {mode === 'land' ? 'Open a pull request instead' : 'Land instead'}
          </Button>
        )}
        {/* When a try ends in a conflict or has landed after all, Land goes, and this button is made anew to take over its focus. */}
        <Button key={`${isOver}`} autoFocus={isOver} onClick={closeDialog}>
          {mayLand && !busy ? 'Cancel' : 'Close'}
        </Button>
        {mayLand && (
          <Button type="submit" variant={force ? 'danger' : 'primary'} busy={busy} disabled={!message.trim()}>
            {busy ? words.busy : force ? words.forced : words.verb}
          </Button>
        )}
      </div>
    </form>
  );
}

/** Keeps to the revision that it was opened for, whatever happens to the task meanwhile. */
export default function LandDialog({
  id,
  commit,
  pr = false,
}: {
  id: string;
  commit: string;
  pr?: boolean;
}): ReactNode {
  const query = useTask(id);
  const [wantsPullRequest, setWantsPullRequest] = useState(pr);
  const [held, holdMode] = useState<Mode | null>(null);
  const revision = query.data?.revisions.find((it) => it.commit === commit);
  const branch = query.data && revision && branchOf(query.data, revision);
  const mode = held ?? modeFor(branch?.pullRequest ?? null, wantsPullRequest);
  const onSwitch = (): void => setWantsPullRequest(!wantsPullRequest);
  return (
    <Dialog title={`${WORDS[mode].title} revision ${revision?.number ?? ''}`} onClose={closeDialog}>
      <Loaded query={query}>
        {(task) => revision && branch && <LandForm {...{ task, revision, branch, mode, onSwitch, holdMode }} />}
      </Loaded>
    </Dialog>
  );
}
