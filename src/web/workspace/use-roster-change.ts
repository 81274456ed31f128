import { useEffect, useRef } from 'react';
import { diffRosters, type RosterEntry } from './roster.ts';
import { useWorkspace } from './workspace.tsx';

/** Calls `onChange` with the members who have come, gone or changed their handle or key. */
export function useRosterChange(onChange: (changed: RosterEntry[]) => void): void {
  const { members } = useWorkspace();
  const before = useRef(members);
  useEffect(() => {
    if (before.current === members) return;
    const changed = diffRosters(before.current, members);
    before.current = members;
    if (changed.length > 0) onChange(changed);
  });
}
