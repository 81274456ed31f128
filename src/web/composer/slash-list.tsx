import type { ReactNode } from 'react';
import { TextWithCode } from '../ui/text.tsx';
import type { Listbox } from '../ui/use-listbox.ts';
import type { SlashCompletions } from './use-slash-commands.ts';

export function SlashList({ commands, note, listbox }: SlashCompletions & { listbox: Listbox }): ReactNode {
  if (note) {
    return (
      <div className="completions popover slash-note muted" role="status">
        <TextWithCode text={note} />
      </div>
    );
  }
  if (commands.length === 0) return null;
  return (
    <div className="completions popover slash-list" tabIndex={-1} {...listbox.list('Commands')}>
      {commands.map(({ name, hint, description }, index) => (
        <div key={name} title={description} {...listbox.option(index)}>
          <span className="truncate">
            <b>/{name}</b> <span className="muted">{hint}</span>
          </span>
          <span className="truncate muted">{description}</span>
        </div>
      ))}
    </div>
  );
}
