// What an ACP runtime may do without anyone's approval.
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { PermissionOption, RequestPermissionOutcome, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Allow } from '../../home/agents.ts';

const claudeName = z.string().regex(/^mcp__wilco__[a-z]+(_[a-z]+)*$/);
const server = z.literal('wilco');
/** How Claude, Gemini and Codex name a tool's MCP server. A title will not do: a shell call's is the model's text. */
const wilcoTool = z.union([
  z.object({ name: claudeName }),
  z.object({ _meta: z.object({ claudeCode: z.object({ toolName: claudeName }) }) }),
  z.object({ _meta: z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: server }) }) }) }),
  z.object({ _meta: z.object({ is_mcp_tool_call: z.literal(true) }), rawInput: z.object({ server }) }),
]);

/** Git and the runtimes run what is in these by themselves, so an edit there is as good as a command. */
const RUN_LATER = /^\.(git|husky|claude|codex|gemini|opencode|mcp\.json)$|^opencode\.jsonc?$/i;

const GRANTED_KINDS: ReadonlyArray<ToolCallUpdate['kind']> = ['read', 'search', 'edit'];

/** Where a path leads, even one that is yet to be made. Throws for a link that leads nowhere. */
function realPath(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  return join(realPath(dirname(path)), basename(path));
}

const isInside = (dir: string, path: string): boolean => relative(realPath(dir), path).split(sep)[0] !== '..';

const isRunLater = (path: string): boolean => path.split(sep).some((name) => RUN_LATER.test(name));

/** `home` holds the keys, and stays closed but for a `cwd` below it, such as a worktree. */
function isOwnFile({ kind, locations, content }: ToolCallUpdate, cwd: string, home: string): boolean {
  const diffs = (content ?? []).flatMap((item) => (item.type === 'diff' ? [item] : []));
  const paths = [...(locations ?? []), ...diffs].map(({ path }) => path);
  const isOwn = (path: string): boolean => {
    // The runtime may expand `~`, and `..` after a link does not go where it seems to.
    if (path.startsWith('~') || path.split(sep).includes('..')) return false;
    const real = realPath(resolve(cwd, path));
    if (kind === 'edit' && isRunLater(relative(realPath(cwd), real))) return false;
    return isInside(cwd, real) && !(isInside(cwd, home) && isInside(home, real));
  };
  return GRANTED_KINDS.includes(kind) && paths.length > 0 && paths.every(isOwn);
}

export interface Bounds {
  allow: Allow;
  cwd: string;
  home: string;
  /** The folder of the files that were sent in its thread. */
  received?: string;
}

const readsReceived = (call: ToolCallUpdate, { received, home }: Bounds): boolean =>
  received !== undefined &&
  call.kind !== 'edit' &&
  (call.locations ?? []).every(({ path }) => isAbsolute(path)) &&
  isOwnFile(call, received, home);

/** Throws if a path cannot be followed. */
export function isGranted(call: ToolCallUpdate, bounds: Bounds): boolean {
  const { allow, cwd, home } = bounds;
  if (allow === 'all' || wilcoTool.safeParse(call).success || readsReceived(call, bounds)) return true;
  return allow === 'edits' && isOwnFile(call, cwd, home);
}

/** Wilco's tools need no approval, so they attach only what lies in the agent's directory or was sent to it. */
export const mayAttach = (path: string, bounds: Bounds): boolean =>
  isGranted(
    { toolCallId: 'attach', kind: 'read', locations: [{ path }] },
    { ...bounds, allow: bounds.allow === 'all' ? 'all' : 'edits' },
  );

/** Never an `always`, which would decide later requests unseen. Ids differ between runtimes; kinds do not. */
export function choose(options: PermissionOption[], granted: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (granted ? 'allow_once' : 'reject_once'));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}
