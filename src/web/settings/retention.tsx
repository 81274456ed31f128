import { Fragment, type ReactNode } from 'react';
import { isRetentionOn, type RetentionView, retentionKinds } from '../../protocol/retention.ts';
import { describeAge, describeDeleted, describeSpace, PAUSE_TEXT } from '../../protocol/retention-text.ts';
import { MINUTE } from '../../protocol/time.ts';
import { Button } from '../ui/button.tsx';
import { showDialog } from '../ui/dialogs.tsx';
import { Loaded } from '../ui/states.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useAction } from '../ui/use-action.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { ChangeRetention, KIND_LABELS, showResumeRetention } from './change-retention.tsx';
import { Section } from './section.tsx';

function Status({ days, paused, isRunning, lastRun, database }: RetentionView): ReactNode {
  const { wilco, me } = useWorkspace();
  const resume = useAction(() => showResumeRetention(wilco));
  if (!isRetentionOn(days))
    return <p className="muted small-text">Everything is kept for ever. {database && describeSpace(database)}</p>;
  const deleted = lastRun && (describeDeleted(lastRun.deleted).join('; ') || 'nothing');
  return (
    <>
      <dl className="belongings">
        {retentionKinds.map((kind) => (
          <Fragment key={kind}>
            <dt className="muted">{KIND_LABELS[kind]}</dt>
            <dd>kept {describeAge(days, kind)}</dd>
          </Fragment>
        ))}
      </dl>
      {paused && (
        <div className="callout" data-tone="warn" role="status">
          <span className="grow">{PAUSE_TEXT[paused]}</span>
          {me.role !== 'member' && (
            <Button small busy={resume.busy} onClick={resume.run}>
              Resume…
            </Button>
          )}
        </div>
      )}
      {database && (
        <p className="muted small-text">
          {isRunning ? 'Running now.' : lastRun && `Last run: ${formatDateTime(lastRun.at)}. It deleted ${deleted}.`}{' '}
          {describeSpace(database)}
        </p>
      )}
    </>
  );
}

export function Retention(): ReactNode {
  const { me } = useWorkspace();
  // Poll too, because no update announces a pause or the database's size.
  const query = useOperation('retention.get', {}, { refreshOn: ['retention'], every: MINUTE });
  const days = query.data?.days;
  return (
    <Section
      title="Retention"
      about="For how long the workspace keeps its history. Open work and changes that have not landed are always kept."
      action={
        me.role !== 'member' &&
        days && <Button onClick={() => showDialog(<ChangeRetention current={days} />)}>Change…</Button>
      }
    >
      <Loaded query={query}>{(view) => <Status {...view} />}</Loaded>
    </Section>
  );
}
