import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Post } from '../../protocol/operations/posts.ts';
import { TextBox } from '../composer/text-box.tsx';
import { Button } from '../ui/button.tsx';
import { InlineError } from '../ui/states.tsx';
import { toastError } from '../ui/toast.tsx';
import { useAction } from '../ui/use-action.ts';
import { useSession } from '../workspace/session.ts';

export function Editor({ post, onDone }: { post: Post; onDone: () => void }): ReactNode {
  const { wilco } = useSession();
  const [text, setText] = useState(post.text);
  const box = useRef<HTMLTextAreaElement>(null);
  const [previousFocus] = useState(document.activeElement);
  useEffect(() => {
    // A row is hidden until it has been measured.
    const frame = requestAnimationFrame(() => {
      box.current?.focus();
      box.current?.setSelectionRange(box.current.value.length, box.current.value.length);
    });
    return () => cancelAnimationFrame(frame);
  }, []);

  function close(): void {
    const focusTarget =
      previousFocus instanceof HTMLElement && previousFocus.isConnected
        ? previousFocus
        : box.current?.closest('article');
    focusTarget?.focus();
    onDone();
  }
  const save = useAction(
    async () => {
      if (text.trim() === '' && post.files.length === 0)
        throw new Error('A message cannot be empty. Delete it from its menu instead.');
      if (text !== post.text) for (const warning of (await wilco.edit(post.id, text)).warnings) toastError(warning);
      close();
    },
    { inline: true },
  );

  return (
    <div className="editor">
      <div className="compose-box">
        <TextBox
          ref={box}
          label="Edit the message"
          channel={post.channel}
          text={text}
          onText={setText}
          onSubmit={save.run}
          onEscape={close}
        />
        <div className="compose-bar dialog-actions">
          <Button small onClick={close}>
            Cancel
          </Button>
          <Button small variant="primary" busy={save.busy} onClick={() => save.run()}>
            Save
          </Button>
        </div>
      </div>
      <InlineError error={save.error} />
    </div>
  );
}
