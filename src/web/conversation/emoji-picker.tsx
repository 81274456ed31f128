import keywords from 'emojilib';
import { type ReactNode, useState } from 'react';
import { Popover } from '../ui/popover.tsx';
import { filterByName, useListbox } from '../ui/use-listbox.ts';

const COMMON_EMOJI = '👍 ✅ 👀 🎉 ❤️ 😄 🙏 🚀 🔥 💯 🤔 👏 😅 😂 😢 👎 ❌ ⚠️ 🐛 💡 🙌 👋 ⏳ 📌'.split(' ');
const MAX_RESULTS = 96;

const keywordsFor = (emoji: string): string => keywords[emoji]?.join(' ').replaceAll('_', ' ') ?? '';
const emojiName = (emoji: string): string => keywords[emoji]?.[0]?.replaceAll('_', ' ') ?? emoji;

interface Props {
  anchor: HTMLElement;
  onPick: (emoji: string) => void;
  onClose: () => void;
}

export default function EmojiPicker({ anchor, onPick, onClose }: Props): ReactNode {
  const [query, setQuery] = useState('');
  const found = query.trim()
    ? filterByName(Object.keys(keywords), query.trim(), keywordsFor).slice(0, MAX_RESULTS)
    : COMMON_EMOJI;
  const listbox = useListbox(found, query, (emoji) => {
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
        onKeyDown={listbox.handleKey}
        {...listbox.field}
      />
      {found.length === 0 ? (
        <p className="muted">No emoji has that name.</p>
      ) : (
        <div {...listbox.list('Emoji')}>
          {found.map((emoji, index) => (
            <div key={emoji} title={emojiName(emoji)} {...listbox.option(index)}>
              {emoji}
            </div>
          ))}
        </div>
      )}
    </Popover>
  );
}
