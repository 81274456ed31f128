import { Copy, Ellipsis, Link, MailOpen, MessageSquare, Pencil, SmilePlus, Trash2 } from 'lucide-react';
import { lazy, type ReactNode, type Ref, useImperativeHandle, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import type { Post } from '../../protocol/operations/posts.ts';
import { paths } from '../paths.ts';
import { IconButton } from '../ui/button.tsx';
import { copy } from '../ui/copy.tsx';
import { LazyOverlay, showConfirmation } from '../ui/dialogs.tsx';
import { Menu, MenuItem } from '../ui/menu.tsx';
import { toast, toastError } from '../ui/toast.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { toggleReaction } from './reactions.tsx';

const EmojiPicker = lazy(() => import('./emoji-picker.tsx'));

export interface PostControls {
  post: Post;
  inThread: boolean;
  onEdit: (id: string | null) => void;
  onMarkUnread: (post: Post) => Promise<void>;
}

interface Props extends PostControls {
  /** Receives the same actions, by shortcut key. */
  shortcuts: Ref<Record<string, (() => unknown) | undefined>>;
}

export function PostActions({ post, inThread, onEdit, onMarkUnread, shortcuts }: Props): ReactNode {
  const { wilco, me, agents } = useWorkspace();
  const [, navigate] = useLocation();
  const reactButton = useRef<HTMLButtonElement>(null);
  const [pickerAnchor, setPickerAnchor] = useState<HTMLElement | null>(null);
  const isMine = post.pubkey === me.pubkey;
  const isByMyAgent = agents.some(({ pubkey, owner }) => pubkey === post.pubkey && owner === me.name);

  const react = (): void => setPickerAnchor(reactButton.current);
  const reply = inThread ? undefined : () => navigate(paths.thread(post.channel, post.id));
  const markUnread = inThread || isMine ? undefined : () => onMarkUnread(post).catch(toastError);
  const edit = isMine && !post.workflow ? () => onEdit(post.id) : undefined;
  const confirmDeletion = (): void =>
    showConfirmation(
      { title: 'Delete this message?', verb: 'Delete', onConfirm: () => wilco.delete(post.id) },
      `It will be deleted for everyone, and any work that it asked for will be cancelled.${post.replies?.count ? ' Its replies will stay.' : ''}`,
    );
  const remove = isMine || isByMyAgent ? confirmDeletion : undefined;
  const copyHandler = (text: string, what: string) => () => copy(text).then(() => toast(`${what} copied.`), toastError);
  const copyLink = copyHandler(location.origin + paths.message(post.id), 'Link');
  useImperativeHandle(shortcuts, () => ({ '+': react, r: reply, u: markUnread, e: edit, l: copyLink, Delete: remove }));

  return (
    <div className="post-actions">
      <IconButton small ref={reactButton} icon={SmilePlus} label="Add a reaction" onClick={react} />
      {reply && <IconButton small icon={MessageSquare} label="Reply in the thread" onClick={reply} />}
      <Menu trigger={<IconButton small icon={Ellipsis} label="More actions" />}>
        {edit && (
          <MenuItem icon={Pencil} keys="E" onSelect={edit}>
            Edit
          </MenuItem>
        )}
        {markUnread && (
          <MenuItem icon={MailOpen} keys="U" onSelect={markUnread}>
            Mark unread
          </MenuItem>
        )}
        <MenuItem icon={Link} keys="L" onSelect={copyLink}>
          Copy the link
        </MenuItem>
        <MenuItem icon={Copy} onSelect={copyHandler(post.text, 'Text')}>
          Copy the text
        </MenuItem>
        {remove && (
          <MenuItem danger icon={Trash2} keys="Del" onSelect={remove}>
            Delete
          </MenuItem>
        )}
      </Menu>
      {pickerAnchor && (
        <LazyOverlay onClose={() => setPickerAnchor(null)}>
          <EmojiPicker
            anchor={pickerAnchor}
            onClose={() => setPickerAnchor(null)}
            onPick={(emoji) => toggleReaction(wilco, post, emoji).catch(toastError)}
          />
        </LazyOverlay>
      )}
    </div>
  );
}
