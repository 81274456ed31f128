// Whether a branch's new revisions go to its pull request without a review.
import { type ReactNode, useId } from 'react';
import { setAutoPush } from '../../client/tasks.ts';
import { AUTO_PUSH_RISK } from '../../protocol/pull-request-lines.ts';
import type { TaskBranchView, TaskView } from '../../protocol/tasks.ts';
import { showConfirmation } from '../ui/dialogs.tsx';
import { useAction } from '../ui/use-action.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

export function AutoPushField({ checked, onChange }: { checked: boolean; onChange(isOn: boolean): void }): ReactNode {
  const note = useId();
  return (
    <div className="field">
      <label className="row">
        <input
          type="checkbox"
          aria-describedby={note}
          checked={checked}
          onChange={({ target }) => onChange(target.checked)}
        />
        Push later revisions automatically
      </label>
      <p id={note} className="muted">
        {AUTO_PUSH_RISK}
      </p>
    </div>
  );
}

/** Shows what the host has confirmed. Turning it on asks first. */
export function AutoPushSwitch({ task, branch }: { task: TaskView; branch: TaskBranchView }): ReactNode {
  const { wilco, refresh } = useWorkspace();
  const isOn = branch.pullRequest?.autoPush ?? false;
  const set = (autoPush: boolean): Promise<void> => setAutoPush(wilco, task, branch, autoPush).then(refresh);
  const turnOff = useAction(() => set(false));
  const askToTurnOn = (): void =>
    showConfirmation(
      { title: 'Push revisions automatically?', verb: 'Push automatically', onConfirm: () => set(true) },
      AUTO_PUSH_RISK,
    );
  return (
    <label className="row auto-push">
      <input
        type="checkbox"
        checked={isOn}
        // Not `disabled`, which would drop the focus.
        aria-disabled={turnOff.busy || undefined}
        onChange={() => turnOff.busy || (isOn ? turnOff.run() : askToTurnOn())}
      />
      {turnOff.busy ? 'Turning off…' : 'Push automatically'}
    </label>
  );
}
