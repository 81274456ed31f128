// What an ACP runtime may do without anyone's approval: read and edit inside its own directory.
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { PermissionOption, RequestPermissionOutcome, ToolCallUpdate } from '@agentclientprotocol/sdk';

const GRANTED_KINDS: ReadonlyArray<ToolCallUpdate['kind']> = ['read', 'search', 'edit'];

/** Where a path leads, even one that is yet to be made. Throws for a link that leads nowhere. */
function realPath(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  return join(realPath(dirname(path)), basename(path));
}

const isInside = (dir: string, path: string): boolean => relative(realPath(dir), path).split(sep)[0] !== '..';

/** `home` holds the keys, and stays closed even if it lies inside `cwd`. Throws if a path cannot be followed. */
export function isGranted({ kind, locations, content }: ToolCallUpdate, cwd: string, home: string): boolean {
  const diffs = (content ?? []).flatMap((item) => (item.type === 'diff' ? [item] : []));
  const paths = [...(locations ?? []), ...diffs].map(({ path }) => path);
  const isOwn = (path: string): boolean => {
    // The runtime may expand `~`, and `..` after a link does not go where it seems to.
    if (path.startsWith('~') || path.split(sep).includes('..')) return false;
    const real = realPath(resolve(cwd, path));
    return isInside(cwd, real) && !isInside(home, real);
  };
  return GRANTED_KINDS.includes(kind) && paths.length > 0 && paths.every(isOwn);
}

/** Never an `always`, which would decide later requests unseen. Ids differ between runtimes; kinds do not. */
export function choose(options: PermissionOption[], granted: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (granted ? 'allow_once' : 'reject_once'));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}
