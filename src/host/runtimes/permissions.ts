// What an ACP runtime may do without anyone's approval, and how the rest is shown to its owner.
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { PermissionOption, RequestPermissionOutcome, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Allow } from '../../home/agents.ts';
import { quote } from './shell.ts';

const claudeName = z.string().regex(/^mcp__wilco__[a-z]+(_[a-z]+)*$/);
const server = z.literal('wilco');
/** How Claude, Gemini and Codex name a tool's MCP server. A title will not do: a shell call's is the model's text. */
const wilcoTool = z.union([
  z.object({ name: claudeName }),
  z.object({ _meta: z.object({ claudeCode: z.object({ toolName: claudeName }) }) }),
  z.object({ _meta: z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: server }) }) }) }),
  z.object({ _meta: z.object({ is_mcp_tool_call: z.literal(true) }), rawInput: z.object({ server }) }),
]);

const shellInput = z.looseObject({
  command: z.union([z.string(), z.array(z.string()).transform((words) => words.map(quote).join(' '))]),
  cwd: z.string().nullish(),
  workdir: z.string().nullish(),
});

/** What a shell call may carry that changes nothing about what it can do. OpenCode derives the last two from it. */
const REMARKS = /^(description|reason|justification|timeout(_ms)?|directories|patterns)$/;
/** Git and the runtimes run what is in these by themselves, so an edit there is as good as a command. */
const RUN_LATER = /^\.(git|husky|claude|codex|gemini|opencode|mcp\.json)$|^opencode\.jsonc?$/i;

const GRANTED_KINDS: ReadonlyArray<ToolCallUpdate['kind']> = ['read', 'search', 'edit'];

/** Where a path leads, even one that is yet to be made. Throws for a link that leads nowhere. */
function realPath(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  return join(realPath(dirname(path)), basename(path));
}

const isInside = (dir: string, path: string): boolean => relative(realPath(dir), path).split(sep)[0] !== '..';

/** `home` holds the keys, and stays closed but for a `cwd` below it, such as a worktree. */
function isOwnFile({ kind, locations, content }: ToolCallUpdate, cwd: string, home: string): boolean {
  const diffs = (content ?? []).flatMap((item) => (item.type === 'diff' ? [item] : []));
  const paths = [...(locations ?? []), ...diffs].map(({ path }) => path);
  const isOwn = (path: string): boolean => {
    // The runtime may expand `~`, and `..` after a link does not go where it seems to.
    if (path.startsWith('~') || path.split(sep).includes('..')) return false;
    const real = realPath(resolve(cwd, path));
    if (
      kind === 'edit' &&
      relative(realPath(cwd), real)
        .split(sep)
        .some((name) => RUN_LATER.test(name))
    )
      return false;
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

function shellLine({ command, cwd: inCwd, workdir, ...rest }: z.infer<typeof shellInput>, cwd?: string): string {
  const dir = inCwd ?? workdir;
  const line = dir && cwd && resolve(cwd, dir) !== cwd ? `cd ${quote(dir)} && ${command}` : command;
  const options = Object.entries(rest).filter(([name, value]) => value && !REMARKS.test(name));
  return options.length > 0 ? `${line}\n# with ${JSON.stringify(Object.fromEntries(options))}` : line;
}

/** Exactly what a call would do: a line for a shell in `cwd`, or else a tool and its arguments. A saved rule is this text. */
export function commandOf({ kind, name, title, rawInput, locations, content }: ToolCallUpdate, cwd?: string): string {
  const shell = kind === 'execute' && !name?.startsWith('mcp_') ? shellInput.safeParse(rawInput).data : undefined;
  if (shell) return shellLine(shell, cwd);
  // Gemini sends no input, and has the command as the title.
  if (kind === 'execute' && title && rawInput === undefined) return title;
  const parts = [...(locations ?? []), ...(content ?? [])];
  const input = JSON.stringify(rawInput ?? (parts.length > 0 ? parts : undefined)) ?? '';
  const paths = new Set(parts.flatMap((part) => ('path' in part ? [JSON.stringify(part.path)] : [])));
  const unshown = [...paths].filter((path) => !input.includes(path));
  return [name ?? title ?? kind ?? 'a tool', input, ...unshown].filter(Boolean).join(' ');
}

/** Never an `always`, which would decide later requests unseen. Ids differ between runtimes; kinds do not. */
export function choose(options: PermissionOption[], granted: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (granted ? 'allow_once' : 'reject_once'));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}
