// Whether the user last landed or opened a pull request in a repository. This browser remembers it.
import type { TaskBranchView } from '../../protocol/tasks.ts';

const keyOf = ({ host, repository }: TaskBranchView): string => `wilco.prefersPullRequest.${host}.${repository}`;

export const prefersPullRequest = (branch: TaskBranchView): boolean => localStorage.getItem(keyOf(branch)) !== null;

export function rememberChoice(branch: TaskBranchView, isPullRequest: boolean): void {
  if (isPullRequest) localStorage.setItem(keyOf(branch), 'on');
  else localStorage.removeItem(keyOf(branch));
}
