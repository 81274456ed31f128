import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useState } from 'react';
import { isRepositoryOnHost } from '../../client/hosting.ts';
import { useSession } from '../workspace/session.ts';

/** Each question to a host is a signed command, so it is not asked at every key. */
const TYPING_PAUSE_MS = 400;

/** Whether a directory on a host is in a git repository. Undefined until the host has said. */
export function useIsRepository(host: string, directory: string): boolean | undefined {
  const { wilco } = useSession();
  const [settled, setSettled] = useState(directory);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(directory), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [directory]);
  return useQuery({
    queryKey: ['host', 'repository', host, settled],
    queryFn: () => isRepositoryOnHost(wilco, host, settled),
    enabled: settled !== '',
    staleTime: 'static',
    gcTime: 0,
    placeholderData: (previous) => previous,
  }).data;
}

interface WorktreeFieldProps {
  checked: boolean;
  isRepository?: boolean;
  onChange: (checked: boolean) => void;
}

function describeChoice({ checked, isRepository }: WorktreeFieldProps): string {
  if (isRepository === false) return 'This needs a git repository with a commit, and the directory is not in one.';
  return checked
    ? 'Each task gets its own branch. Your checkout stays as it is until you review the changes and land them.'
    : 'Recommended in a git repository. Without it, the agent edits your files directly, and there is nothing to land.';
}

export function WorktreeField(props: WorktreeFieldProps): ReactNode {
  const note = useId();
  return (
    <fieldset className="field choices">
      <label className="row">
        <input
          type="checkbox"
          aria-describedby={note}
          checked={props.checked}
          onChange={({ target }) => props.onChange(target.checked)}
        />
        Work on each task in a git worktree
      </label>
      <p id={note} className="muted">
        {describeChoice(props)}
      </p>
    </fieldset>
  );
}
