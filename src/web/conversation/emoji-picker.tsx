import keywords from 'emojilib';
import { type ReactNode, useState } from 'react';
import { Popover } from '../ui/popover.tsx';
import { matching, useChoice } from '../ui/use-choice.ts';

const COMMON = '👍 ✅ 👀 🎉 ❤️ 😄 🙏 🚀 🔥 💯 🤔 👏 😅 😂 😢 👎 ❌ ⚠️ 🐛 💡 🙌 👋 ⏳ 📌'.split(' ');
const MOST = 96;

const wordsFor = (emoji: string): string => keywords[emoji]?.join(' ').replaceAll('_', ' ') ?? '';
const nameOf = (emoji: string): string => keywords[emoji]?.[0]?.replaceAll('_', ' ') ?? emoji;

interface Props {
  anchor: HTMLElement;
  onPick: (emoji: string) => void;
  onClose: () => void;
}

export default function EmojiPicker({ anchor, onPick, onClose }: Props): ReactNode {
  const [query, setQuery] = useState('');
  const found = query.trim() ? matching(Object.keys(keywords), query.trim(), wordsFor).slice(0, MOST) : COMMON;
  const choice = useChoice(found, query, (emoji) => {
    onPick(emoji);
    onClose();
  });
  return (
    <Popover anchor={anchor} onClose={onClose} className="emoji-picker" role="dialog" aria-label="Add a reaction">
      <input
        className="input"
        aria-label="Search emoji"
        placeholder="Search"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
        onKeyDown={choice.takeKey}
        {...choice.field}
      />
      {found.length === 0 ? (
        <p className="muted">No emoji has that name.</p>
      ) : (
        <div {...choice.list('Emoji')}>
          {found.map((emoji, index) => (
            <div key={emoji} title={nameOf(emoji)} {...choice.option(index)}>
              {emoji}
            </div>
          ))}
        </div>
      )}
    </Popover>
  );
}
