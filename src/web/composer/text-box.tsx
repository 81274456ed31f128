// A text area that grows with its text, and completes @handles.
import './composer.css';
import { type KeyboardEvent, type ReactNode, type RefObject, useLayoutEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import type { MemberView } from '../../protocol/shapes.ts';
import { Avatar } from '../ui/avatar.tsx';
import { isTouch } from '../ui/keys.ts';
import { MemberStatus } from '../ui/status.tsx';
import { matching, useChoice } from '../ui/use-choice.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

interface Props {
  ref: RefObject<HTMLTextAreaElement | null>;
  label: string;
  channel: string;
  text: string;
  onText: (text: string) => void;
  onSubmit: () => unknown;
  onEscape?: () => void;
  /** Up, with no text. */
  onUp?: () => void;
}

const MOST_OFFERED = 8;
const HANDLE_SO_FAR = /(?<![\w@`\\])@([\w-]*)$/;

const endsInCodeBlock = (text: string): boolean => (text.match(/^\s*```/gm)?.length ?? 0) % 2 === 1;

export function TextBox({ ref, label, channel, text, onText, onSubmit, onEscape, onUp }: Props): ReactNode {
  const { me, members, channels } = useWorkspace();
  /** Null while nothing is to be offered. */
  const [caret, setCaret] = useState<number | null>(null);
  const before = text.slice(0, caret ?? 0);
  const typed = HANDLE_SO_FAR.exec(before.slice(-40))?.[1];

  const insiders = channels.find(({ id }) => id === channel)?.pubkeys ?? [];
  const isInside = ({ pubkey }: MemberView): boolean => insiders.includes(pubkey);
  const others = members
    .filter((it) => it !== me && !it.archived)
    .toSorted((a, b) => Number(isInside(b)) - Number(isInside(a)));
  const offered = typed === undefined ? [] : matching(others, typed, ({ name }) => name).slice(0, MOST_OFFERED);

  function complete({ name }: MemberView): void {
    const start = `${before.slice(0, before.lastIndexOf('@'))}@${name} `;
    flushSync(() => {
      onText(start + text.slice(before.length).replace(/^[\w-]* ?/, ''));
      setCaret(null);
    });
    ref.current?.setSelectionRange(start.length, start.length);
  }
  const choice = useChoice(offered, typed ?? '', complete, ['Enter', 'Tab']);

  function actionFor({ key, shiftKey, altKey, ctrlKey, metaKey }: KeyboardEvent): (() => unknown) | undefined {
    if (key === 'Escape') return offered.length > 0 ? () => setCaret(null) : onEscape;
    if (key === 'ArrowUp') return text === '' && !altKey ? onUp : undefined;
    const sends = ctrlKey || metaKey || !(shiftKey || isTouch || endsInCodeBlock(text));
    return key === 'Enter' && sends ? onSubmit : undefined;
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || choice.takeKey(event)) return;
    const act = actionFor(event);
    if (act) event.preventDefault();
    act?.();
  }

  useLayoutEffect(() => {
    const { current: box } = ref;
    if (!box) return;
    box.style.height = '';
    if (text) box.style.height = `${box.scrollHeight}px`;
  }, [ref, text]);

  return (
    <>
      {offered.length > 0 && (
        <div className="completions popover" {...choice.list('Handles')}>
          {offered.map((member, index) => (
            <div key={member.pubkey} {...choice.option(index)}>
              <Avatar name={member.name} agent={member.type === 'agent'} size={20} />
              <b>{member.name}</b>
              <span className="grow truncate muted">
                {[member.owner && `${member.owner}'s agent`, !isInside(member) && 'not in this channel']
                  .filter(Boolean)
                  .join(' · ')}
              </span>
              <MemberStatus status={member.status} />
            </div>
          ))}
        </div>
      )}
      <textarea
        ref={ref}
        rows={1}
        dir="auto"
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={({ target }) => {
          onText(target.value);
          setCaret(target.selectionStart);
        }}
        onSelect={({ currentTarget }) => currentTarget.selectionStart !== caret && setCaret(null)}
        onBlur={() => setCaret(null)}
        onKeyDown={onKeyDown}
        {...choice.field}
      />
    </>
  );
}
