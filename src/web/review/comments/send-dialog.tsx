import './comments.css';
import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { useCloseOwnDialog } from '../../ui/dialogs.tsx';
import { Field, Form, SelectField } from '../../ui/field.tsx';
import { useSession } from '../../workspace/session.ts';
import { escapePath } from '../diff/characters.ts';
import { submitOnModEnter } from '../submit-on-mod-enter.ts';
import type { Recipient } from '../use-recipients.ts';
import { type Comment, describeLines } from './comment.ts';
import { Quote } from './comment-box.tsx';
import { draftStoreOf, useDraft } from './drafts.ts';
import { sortComments } from './follow-up.ts';
import { sendReview } from './send.ts';

function ListedComment({ task, comment }: { task: string; comment: Comment }): ReactNode {
  const drafts = draftStoreOf(task);
  const place = `${escapePath(comment.path)}, ${comment.side === 'old' ? 'old ' : ''}${describeLines(comment)}`;
  return (
    <div className="comment">
      <div className="row">
        <b className="grow">{place}</b>
        <span className="muted">revision {comment.revision.number}</span>
        <IconButton small icon={Trash2} label="Delete the comment" onClick={() => drafts.removeComment(comment.id)} />
      </div>
      <Quote comment={comment} />
      <textarea
        className="input"
        aria-label={`Comment on ${place}`}
        rows={1}
        value={comment.text}
        onChange={({ target }) => drafts.putComment({ ...comment, text: target.value })}
        onKeyDown={submitOnModEnter}
      />
    </div>
  );
}

interface Props {
  task: string;
  /** The first is the default. */
  recipients: [Recipient, ...Recipient[]];
}

/** Lists every comment of the task, including those on files that the diff on the screen does not have. */
export function SendDialog({ task, recipients }: Props): ReactNode {
  const { wilco } = useSession();
  const closeDialog = useCloseOwnDialog();
  const [draft, drafts] = useDraft(task);
  const { comments, summary } = draft.sending ?? draft;
  const [agent, setAgent] = useState(recipients[0].agent);
  const recipient = recipients.find((it) => it.agent === agent) ?? recipients[0];
  const place = recipient.thread === task ? "the task's thread" : `the Solo chat where ${agent} answered`;
  async function send(): Promise<void> {
    await sendReview(wilco, task, recipient);
    closeDialog();
  }
  return (
    <Dialog wide title="Send your review" onClose={closeDialog}>
      <Form onSubmit={send} submit={`Send to ${agent}`} extraActions={<Button onClick={closeDialog}>Not yet</Button>}>
        <fieldset className="stack review-fields" disabled={draft.sending !== null}>
          <Field label="Summary" hint={`Optional. The review is posted in ${place}, as one message.`}>
            {(control) => (
              <textarea
                {...control}
                rows={2}
                value={summary}
                onChange={({ target }) => drafts.update({ summary: target.value })}
                onKeyDown={submitOnModEnter}
              />
            )}
          </Field>
          {sortComments(comments).map((comment) => (
            <ListedComment key={comment.id} task={task} comment={comment} />
          ))}
          {recipients.length > 1 && (
            <SelectField label="Agent" value={agent} onChange={({ target }) => setAgent(target.value)}>
              {recipients.map((it) => (
                <option key={it.agent}>{it.agent}</option>
              ))}
            </SelectField>
          )}
        </fieldset>
      </Form>
    </Dialog>
  );
}
