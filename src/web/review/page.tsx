// A task's changes, at one revision. The URL names the revision, so a newer one never replaces what is being read.
import './page.css';
import { ArrowLeft, FileCheck, Files, MessageSquare, MessagesSquare, Trash2 } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Link, Redirect, useLocation, useParams, useSearchParams } from 'wouter';
import { shortId } from '../../protocol/explain.ts';
import { paths } from '../paths.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { showDialog } from '../ui/dialogs.tsx';
import { Page, PageHeader } from '../ui/page.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useActions } from './actions.tsx';
import { Changes } from './changes.tsx';
import { useDraft } from './comments/drafts.ts';
import { writtenComments } from './comments/follow-up.ts';
import { SendDialog } from './comments/send-dialog.tsx';
import { DiffContext } from './diff/context.ts';
import { formatCount } from './format.ts';
import { useTask } from './queries.ts';
import { branchOf } from './revisions.ts';
import { ReviewStatus } from './status.tsx';
import { Counts } from './summary.tsx';
import { type ReviewProps, Toolbar } from './toolbar.tsx';
import { type Recipient, useRecipients } from './use-recipients.ts';
import { useShortcuts } from './use-shortcuts.ts';
import { useThreadPath } from './use-thread-path.ts';
import { isNarrow, prefersSplit } from './view-options.ts';

function Actions({
  task,
  revision,
  recipients: [first, ...others],
}: ReviewProps & { recipients: Recipient[] }): ReactNode {
  const { landActions, showLand, showDiscard } = useActions({ task, revision });
  // Where there is room for only one way to land, its dialog offers the other.
  const shown = landActions.slice(0, useStore(isNarrow) ? 1 : undefined).reverse();
  const { length } = writtenComments(useDraft(task.id)[0].comments);
  const showSend = first && (() => showDialog(<SendDialog task={task.id} recipients={[first, ...others]} />));
  useShortcuts({ s: showSend, l: showLand });
  return (
    <div className="review-actions">
      {showDiscard && <IconButton icon={Trash2} label="Discard…" onClick={showDiscard} />}
      {showSend && (
        <Button variant={length > 0 ? 'primary' : 'plain'} icon={MessageSquare} onClick={showSend}>
          {length > 0 ? `Send ${formatCount(length, 'comment')}…` : 'Ask for changes…'}
        </Button>
      )}
      {shown.map(({ label, icon, show }) => (
        <Button
          key={label}
          variant={length === 0 && show === showLand ? 'primary' : 'plain'}
          icon={icon}
          onClick={show}
        >
          {label}
        </Button>
      ))}
    </div>
  );
}

function Review(props: ReviewProps): ReactNode {
  const { task, revision, scope } = props;
  const { commit, number, mayReadPatch } = revision;
  const [, navigate] = useLocation();
  const recipients = useRecipients(props);
  const mayReply = recipients.length > 0;
  const [hasRoom, wantsSplit] = [!useStore(isNarrow), useStore(prefersSplit)];
  const [isListOpen, setListOpen] = useState(false);
  const diff = useOperation('tasks.diff', { id: task.id, revision: commit, scope }, { isStatic: true });
  const ref = useMemo(() => ({ task: task.id, revision: commit, scope }), [task.id, commit, scope]);
  const shown = useMemo(
    () => ({ ref, number, mayReadPatch, isSplit: hasRoom && wantsSplit, mayComment: mayReply }),
    [ref, number, mayReadPatch, hasRoom, wantsSplit, mayReply],
  );

  const [place] = recipients;
  const thread = useThreadPath(task) ?? (place && paths.thread(place.channel, place.thread));
  const goBack = (): void => (history.state?.canGoBack ? history.back() : navigate(thread ?? paths.needsYou));
  useShortcuts({ b: goBack });
  const title = (branchOf(task, revision) ?? task).title || `Task ${shortId(task.id)}`;
  const counts = scope === 'turn' ? revision.turn : revision;
  const actions = <Actions {...props} recipients={recipients} />;
  return (
    <div className="page review">
      <PageHeader title={title}>
        <IconButton icon={ArrowLeft} label="Back" onClick={goBack} />
        <h1 className="grow truncate">{title}</h1>
        {thread && (
          <Link className="button quiet icon" href={thread} aria-label="Open the thread" title="Open the thread">
            <MessagesSquare />
          </Link>
        )}
        {hasRoom && actions}
      </PageHeader>
      <ReviewStatus {...props} mayReply={mayReply} />
      <Toolbar {...props}>
        {hasRoom ? (
          <span className="grow muted">
            <Counts {...counts} />
          </span>
        ) : (
          <Button icon={Files} title="List the files" onClick={() => setListOpen(true)}>
            {counts.files.toLocaleString()}
            <span className="visually-hidden"> files</span>
          </Button>
        )}
      </Toolbar>
      <DiffContext value={shown}>
        <Loaded query={diff}>
          {(data) => (
            <Changes key={`${commit}:${scope}`} diff={data} isListOpen={isListOpen} setListOpen={setListOpen} />
          )}
        </Loaded>
      </DiffContext>
      {!hasRoom && actions}
    </div>
  );
}

export default function ReviewPage(): ReactNode {
  const { id = '' } = useParams();
  const [search] = useSearchParams();
  const [typed, scope] = [search.get('revision'), search.get('scope') === 'turn' ? 'turn' : 'task'] as const;
  const query = useTask(id);
  const task = query.data;
  const revision = typed ? task?.revisions.find(({ commit }) => commit.startsWith(typed)) : undefined;
  if (task && revision) return <Review key={task.id} task={task} revision={revision} scope={scope} />;
  if (task?.revision && !typed) return <Redirect replace to={paths.task(task.id, task.revision, scope)} />;
  return (
    <Page title="Review">
      <Loaded query={query}>
        {({ revision: newest, id }) =>
          query.isFetchedAfterMount && (
            <EmptyState
              icon={FileCheck}
              title={newest ? 'This task has no such revision' : 'This task has changed no file'}
              action={
                <Link className="button" href={newest ? paths.task(id) : paths.message(id)}>
                  {newest ? 'Show the newest' : 'Open the thread'}
                </Link>
              }
            />
          )
        }
      </Loaded>
    </Page>
  );
}
