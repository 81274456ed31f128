import type { CSSProperties, ReactNode } from 'react';

const hueOf = (name: string): number => [...name].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 360, 7);

/** People are round and agents are square. Hidden from screen readers, because the name is always next to it. */
export function Avatar({ name, agent, size = 32 }: { name: string; agent?: boolean; size?: number }): ReactNode {
  const style = { '--size': `${size}px`, '--hue': hueOf(name) } as CSSProperties;
  return (
    <span
      className={`avatar ${agent ? 'agent' : ''}`}
      style={style}
      data-initial={name[0]?.toUpperCase()}
      aria-hidden
    />
  );
}
