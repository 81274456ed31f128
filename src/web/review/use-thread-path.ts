import type { TaskView } from '../../protocol/tasks.ts';
import { paths } from '../paths.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

/** Undefined if the user cannot read the thread. */
export function useThreadPath({ id, channel, title }: TaskView): string | undefined {
  const { channels } = useWorkspace();
  // Neither sign is enough: a request may have no text, and a closed DM is not listed.
  return title || channels.some((it) => it.id === channel) ? paths.thread(channel, id) : undefined;
}
