// A text area that grows with its text, and completes @handles and /commands.
import './composer.css';
import { type KeyboardEvent, type ReactNode, type RefObject, useLayoutEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import type { MemberView } from '../../protocol/shapes.ts';
import { Avatar } from '../ui/avatar.tsx';
import { isTouch } from '../ui/keys.ts';
import { MemberStatus } from '../ui/status.tsx';
import { filterByName, useListbox } from '../ui/use-listbox.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { SlashList } from './slash-list.tsx';
import { useSlashCommands } from './use-slash-commands.ts';

interface Props {
  ref: RefObject<HTMLTextAreaElement | null>;
  label: string;
  channel: string;
  text: string;
  onText: (text: string) => void;
  onSubmit: () => unknown;
  onEscape?: () => void;
  /** Called when the Up key is pressed in an empty box. */
  onUp?: () => void;
}

const MAX_COMPLETIONS = 8;
const PICK_KEYS = ['Enter', 'Tab'];
/** Only while a list is open, since a combobox is not announced as having several lines. */
const OPEN_COMBOBOX = { role: 'combobox', 'aria-expanded': true };
const PARTIAL_HANDLE = /(?<![\w@`\\])@([\w-]*)$/;

const endsInCodeBlock = (text: string): boolean => (text.match(/^[ \t]*```/gm)?.length ?? 0) % 2 === 1;

export function TextBox({ ref, label, channel, text, onText, onSubmit, onEscape, onUp }: Props): ReactNode {
  const { me, members, channels } = useWorkspace();
  /** Null while no completions should be shown. */
  const [caret, setCaret] = useState<number | null>(null);
  const before = text.slice(0, caret ?? 0);
  const typed = PARTIAL_HANDLE.exec(before.slice(-40))?.[1];

  const channelPubkeys = channels.find(({ id }) => id === channel)?.pubkeys ?? [];
  const isInChannel = ({ pubkey }: MemberView): boolean => channelPubkeys.includes(pubkey);
  const others = members
    .filter((it) => it !== me && !it.archived)
    .toSorted((a, b) => Number(isInChannel(b)) - Number(isInChannel(a)));
  const completions =
    typed === undefined ? [] : filterByName(others, typed, ({ name }) => name).slice(0, MAX_COMPLETIONS);

  const slash = useSlashCommands(channel, before);

  function complete(sign: '@' | '/', name: string): void {
    const start = `${before.slice(0, before.lastIndexOf(sign))}${sign}${name} `;
    flushSync(() => {
      onText(start + text.slice(before.length).replace(/^[\w-]* ?/, ''));
      setCaret(null);
    });
    ref.current?.setSelectionRange(start.length, start.length);
  }
  const handleBox = useListbox(completions, typed ?? '', ({ name }) => complete('@', name), PICK_KEYS);
  const commandBox = useListbox(
    slash?.commands ?? [],
    slash?.typed ?? '',
    ({ name }) => complete('/', name),
    PICK_KEYS,
  );
  const listbox = completions.length > 0 ? handleBox : commandBox;
  const isCompleting = completions.length > 0 || Boolean(slash?.note || slash?.commands.length);

  function actionFor({ key, shiftKey, altKey, ctrlKey, metaKey }: KeyboardEvent): (() => unknown) | undefined {
    if (key === 'Escape') return isCompleting ? () => setCaret(null) : onEscape;
    if (key === 'ArrowUp') return text === '' && !altKey ? onUp : undefined;
    const sends = ctrlKey || metaKey || !(shiftKey || isTouch || endsInCodeBlock(text));
    return key === 'Enter' && sends ? onSubmit : undefined;
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || listbox.handleKey(event)) return;
    const action = actionFor(event);
    if (action) event.preventDefault();
    action?.();
  }

  useLayoutEffect(() => {
    const { current: box } = ref;
    if (!box) return;
    box.style.height = '';
    if (text) box.style.height = `${box.scrollHeight}px`;
  }, [ref, text]);

  return (
    <>
      {completions.length > 0 && (
        <div className="completions popover" {...listbox.list('Handles')}>
          {completions.map((member, index) => (
            <div key={member.pubkey} {...listbox.option(index)}>
              <Avatar name={member.name} agent={member.type === 'agent'} size={20} />
              <b>{member.name}</b>
              <span className="grow truncate muted">
                {[member.owner && `${member.owner}'s agent`, !isInChannel(member) && 'not in this channel']
                  .filter(Boolean)
                  .join(' · ')}
              </span>
              <MemberStatus status={member.status} />
            </div>
          ))}
        </div>
      )}
      {slash && <SlashList {...slash} listbox={commandBox} />}
      <textarea
        ref={ref}
        rows={1}
        dir="auto"
        aria-label={label}
        {...(listbox.field['aria-controls'] && OPEN_COMBOBOX)}
        placeholder={label}
        value={text}
        onChange={({ target }) => {
          onText(target.value);
          setCaret(target.selectionStart);
        }}
        onSelect={({ currentTarget }) => currentTarget.selectionStart !== caret && setCaret(null)}
        onBlur={() => setCaret(null)}
        onKeyDown={onKeyDown}
        {...listbox.field}
      />
    </>
  );
}
