import { ArrowUp, AtSign } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import { byteLength } from '../../protocol/event.ts';
import { Kind } from '../../protocol/kinds.ts';
import { limits } from '../../protocol/limits.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import type { Outgoing } from '../conversation/outbox.ts';
import type { Place } from '../conversation/timeline.ts';
import { AttachButton, DropZone, RefusedFiles, StagedFiles } from '../files/attaching.tsx';
import { useTray } from '../files/tray.ts';
import { useSending } from '../files/use-sending.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { isTouch } from '../ui/keys.ts';
import { InlineError } from '../ui/states.tsx';
import { useDebounced } from '../ui/use-debounced.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useDraft } from './drafts.ts';
import { Recipients, Warnings } from './forecast.tsx';
import { TextBox } from './text-box.tsx';

interface Props {
  place: Place;
  channel: ChannelView;
  label: string;
  onSend: (outgoing: Outgoing) => void;
  onEditLast: () => void;
}

export function Composer({ place, channel, label, onSend, onEditLast }: Props): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useDraft(place);
  const [aside, setAside] = useState(false);
  useEffect(() => {
    if (isTouch) return;
    box.current?.focus();
    box.current?.setSelectionRange(box.current.value.length, box.current.value.length);
  }, []);

  const settled = useDebounced(text, 150);
  // At the top level of a stream, no text asks nobody.
  const enabled = (text !== '' && settled !== '') || place.thread !== undefined || channel.type !== 'stream';
  const { data, error } = useOperation(
    'draft',
    { channel: place.channel, replyTo: place.thread, text: settled, aside },
    { refreshOn: [Kind.statusHint], keepPrevious: true, enabled },
  );
  const forecast = enabled ? data : undefined;

  const tray = useTray(place);
  const sending = useSending(tray, (files) => {
    onSend({ ...place, text: text.replace(/^\s*\n/, '').trimEnd(), aside, files });
    setText('');
    setAside(false);
  });
  const isEmpty = text.trim() === '' && !sending.hasFiles;

  function submit(): void {
    // Of one that is too long, the forecast says so already.
    if (isEmpty || byteLength(text) > limits.contentBytes) return;
    sending.submit();
    box.current?.focus();
  }
  function beginMention(): void {
    box.current?.focus();
    // Typed as if by hand, so that it is completed and can be undone.
    document.execCommand('insertText', false, /\S$/.test(text.slice(0, box.current?.selectionStart)) ? ' @' : '@');
  }
  const toPosts = (): void => box.current?.closest('.conversation')?.querySelector<HTMLElement>('.posts')?.focus();

  return (
    <div className="composer">
      <div className="warnings" role="status">
        {forecast && <Warnings forecast={forecast} />}
        {enabled && error instanceof WilcoError && !error.retryable && <InlineError error={error} />}
        <RefusedFiles tray={tray} />
      </div>
      <DropZone tray={tray} />
      <div className="compose-box">
        <StagedFiles tray={tray} />
        <TextBox
          ref={box}
          label={label}
          channel={place.channel}
          text={text}
          onText={setText}
          onSubmit={submit}
          onUp={onEditLast}
          onEscape={place.thread ? undefined : toPosts}
        />
        <div className="compose-bar">
          <AttachButton tray={tray} />
          <IconButton small icon={AtSign} label="Mention someone" onClick={beginMention} />
          <div className="recipients grow">
            {forecast && <Recipients forecast={forecast} onLeaveOut={() => setAside(true)} />}
            {sending.hindrance && <span className="muted">{sending.hindrance}</span>}
            {aside && (
              <Button small variant="quiet" onClick={() => setAside(false)}>
                Asks only whom you mention. Undo
              </Button>
            )}
          </div>
          <IconButton small variant={isEmpty ? 'quiet' : 'primary'} icon={ArrowUp} label="Send" onClick={submit} />
        </div>
      </div>
    </div>
  );
}
