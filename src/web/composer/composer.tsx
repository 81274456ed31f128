import { ArrowUp, AtSign } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import { byteLength } from '../../protocol/event.ts';
import { limits } from '../../protocol/limits.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import type { OutgoingMessage } from '../conversation/outbox.ts';
import type { ConversationRef } from '../conversation/timeline.ts';
import { AttachButton, DropZone, FailedUploads, StagedFiles } from '../files/composer-files.tsx';
import { useUploadQueue } from '../files/upload-queue.ts';
import { useSendAfterUploads } from '../files/use-send-after-uploads.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { isTouch } from '../ui/keys.ts';
import { InlineError } from '../ui/states.tsx';
import { useDebounced } from '../ui/use-debounced.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { DraftRecipients, DraftWarnings } from './draft-preview.tsx';
import { useDraft } from './drafts.ts';
import { TextBox } from './text-box.tsx';

interface Props {
  conversation: ConversationRef;
  channel: ChannelView;
  label: string;
  onSend: (outgoing: OutgoingMessage) => void;
  onEditLast: () => void;
}

export function Composer({ conversation, channel, label, onSend, onEditLast }: Props): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useDraft(conversation);
  const [aside, setAside] = useState(false);
  useEffect(() => {
    if (isTouch) return;
    box.current?.focus();
    box.current?.setSelectionRange(box.current.value.length, box.current.value.length);
  }, []);

  const debouncedText = useDebounced(text, 150);
  // An empty draft at the top level of a channel has no recipients, so there is nothing to preview.
  const enabled =
    (text !== '' && debouncedText !== '') || conversation.thread !== undefined || channel.type !== 'stream';
  const { data, error } = useOperation(
    'draft',
    { channel: conversation.channel, replyTo: conversation.thread, text: debouncedText, aside },
    { refreshOn: ['availability', ['channel', channel.id], ['posts', channel.id]], keepPrevious: true, enabled },
  );
  const preview = enabled ? data : undefined;

  const uploads = useUploadQueue(conversation);
  const sending = useSendAfterUploads(uploads, (files) => {
    onSend({ ...conversation, text: text.replace(/^\s*\n/, '').trimEnd(), aside, files });
    setText('');
    setAside(false);
  });
  const isEmpty = text.trim() === '' && !sending.hasFiles;

  function submit(): void {
    // If the text is too long, the preview already shows a warning.
    if (isEmpty || byteLength(text) > limits.contentBytes) return;
    sending.submit();
    box.current?.focus();
  }
  function startMention(): void {
    box.current?.focus();
    // Insert it as if it were typed, so that it opens the completions and can be undone.
    document.execCommand('insertText', false, /\S$/.test(text.slice(0, box.current?.selectionStart)) ? ' @' : '@');
  }
  const focusPosts = (): void => box.current?.closest('.conversation')?.querySelector<HTMLElement>('.posts')?.focus();

  return (
    <div className="composer">
      <div className="warnings" role="status">
        {preview && <DraftWarnings preview={preview} />}
        {enabled && error instanceof WilcoError && !error.retryable && <InlineError error={error} />}
        <FailedUploads uploads={uploads} />
      </div>
      <DropZone uploads={uploads} />
      <div className="compose-box">
        <StagedFiles uploads={uploads} />
        <TextBox
          ref={box}
          label={label}
          channel={conversation.channel}
          text={text}
          onText={setText}
          onSubmit={submit}
          onUp={onEditLast}
          onEscape={conversation.thread ? undefined : focusPosts}
        />
        <div className="compose-bar">
          <AttachButton uploads={uploads} />
          <IconButton small icon={AtSign} label="Mention someone" onClick={startMention} />
          <div className="recipients grow">
            {preview && <DraftRecipients preview={preview} onExclude={() => setAside(true)} />}
            {sending.blockedReason && <span className="muted">{sending.blockedReason}</span>}
            {aside && (
              <Button small variant="quiet" onClick={() => setAside(false)}>
                Only those you mention will be asked. Undo
              </Button>
            )}
          </div>
          <IconButton small variant={isEmpty ? 'quiet' : 'primary'} icon={ArrowUp} label="Send" onClick={submit} />
        </div>
      </div>
    </div>
  );
}
