// A commit's message: whole, or as the title and description of the pull request that it opens.
import type { ReactNode } from 'react';
import { taskLimits } from '../../protocol/tasks.ts';
import { Field, TextField } from '../ui/field.tsx';
import { submitOnModEnter } from './submit-on-mod-enter.ts';

/** GitHub's limit. */
const MAX_TITLE_LENGTH = 256;
const SEPARATOR = '\n\n';

interface Props {
  message: string;
  onChange(message: string): void;
}

export function CommitMessageField({ message, onChange }: Props): ReactNode {
  return (
    <Field label="Commit message" hint="Wilco adds trailers that name the task, the revision and its agents.">
      {(control) => (
        <textarea
          {...control}
          // biome-ignore lint/a11y/noAutofocus: the form can appear after its dialog has opened
          autoFocus
          required
          rows={4}
          maxLength={taskLimits.messageLength}
          value={message}
          onChange={({ target }) => onChange(target.value)}
          onKeyDown={submitOnModEnter}
        />
      )}
    </Field>
  );
}

export function PullRequestFields({ message, onChange }: Props): ReactNode {
  const [title = ''] = message.split('\n');
  const description = message.slice(title.length).replace(/^\n\n?/, '');
  const change = (first: string, rest: string): void => onChange(rest ? first + SEPARATOR + rest : first);
  return (
    <>
      <TextField
        label="Title"
        autoFocus
        required
        pattern=".*\S.*"
        maxLength={MAX_TITLE_LENGTH}
        value={title}
        onChange={({ target }) => change(target.value, description)}
      />
      <Field
        label="Description"
        hint="Both are also the commit's message. Wilco adds what was asked, and what the check said."
      >
        {(control) => (
          <textarea
            {...control}
            rows={4}
            maxLength={taskLimits.messageLength - MAX_TITLE_LENGTH - SEPARATOR.length}
            value={description}
            onChange={({ target }) => change(title, target.value)}
            onKeyDown={submitOnModEnter}
          />
        )}
      </Field>
    </>
  );
}
