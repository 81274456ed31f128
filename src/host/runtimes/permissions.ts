// What an ACP runtime may do without anyone's approval.
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { PermissionOption, RequestPermissionOutcome, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { type AgentSpec, type Allow, isSandboxed } from '../../home/agents.ts';
import { pathsOf } from './call-paths.ts';

const claudeToolNameSchema = z.string().regex(/^mcp__wilco__[a-z]+(_[a-z]+)*$/);
const server = z.literal('wilco');
/**
 * How Claude, Gemini, Codex and Goose name a tool's MCP server. Titles are not trusted: the model writes a shell call's title.
 */
const wilcoToolSchema = z.union([
  z.object({ name: claudeToolNameSchema }),
  z.object({ _meta: z.object({ claudeCode: z.object({ toolName: claudeToolNameSchema }) }) }),
  z.object({ _meta: z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: server }) }) }) }),
  z.object({ _meta: z.object({ is_mcp_tool_call: z.literal(true) }), rawInput: z.object({ server }) }),
  z.object({ _meta: z.object({ goose: z.object({ toolCall: z.object({ extensionName: server }) }) }) }),
]);

/** Git and the runtimes run the contents of these automatically, so an edit there amounts to running a command. */
const AUTO_RUN_NAMES = /^\.(git|husky|claude|codex|gemini|opencode|mcp\.json)$|^opencode\.jsonc?$/i;

/** A runtime may expand `~` or a variable, trim a path, or read it as a URL. */
const EXPANDED_START = /^([~$\s]|file:)/i;

const GRANTED_KINDS: ReadonlyArray<ToolCallUpdate['kind']> = ['read', 'search', 'edit'];

/** Resolves symlinks, even in a path that does not exist yet. Throws for a dangling link. */
function realPath(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  return join(realPath(dirname(path)), basename(path));
}

const isInside = (dir: string, path: string): boolean => relative(realPath(dir), path).split(sep)[0] !== '..';

const isAutoRun = (path: string): boolean => path.split(sep).some((name) => AUTO_RUN_NAMES.test(name));

/** `home` holds the keys, so it is off limits, except for a `cwd` inside it, such as a worktree. */
function isOwnFile(call: ToolCallUpdate, cwd: string, home: string): boolean {
  const { kind } = call;
  const paths = pathsOf(call, cwd);
  const isOwn = (path: string): boolean => {
    // `..` after a symlink does not lead where it appears to.
    if (EXPANDED_START.test(path) || path.split(sep).includes('..')) return false;
    const real = realPath(resolve(cwd, path));
    if (kind === 'edit' && isAutoRun(relative(realPath(cwd), real))) return false;
    return isInside(cwd, real) && !(isInside(cwd, home) && isInside(home, real));
  };
  return GRANTED_KINDS.includes(kind) && paths.length > 0 && paths.every(isOwn);
}

export interface PermissionScope {
  allow: Allow;
  cwd: string;
  home: string;
  /** The folder of the files that were sent in the turn's thread. */
  received?: string;
}

const readsReceived = (call: ToolCallUpdate, { received, home }: PermissionScope): boolean =>
  received !== undefined &&
  call.kind !== 'edit' &&
  (call.locations ?? []).every(({ path }) => isAbsolute(path)) &&
  isOwnFile(call, received, home);

/** Whether a tool call needs no approval. Throws if a path cannot be resolved. */
export function isGranted(call: ToolCallUpdate, scope: PermissionScope): boolean {
  const { allow, cwd, home } = scope;
  if (allow === 'all' || wilcoToolSchema.safeParse(call).success || readsReceived(call, scope)) return true;
  return allow === 'edits' && isOwnFile(call, cwd, home);
}

/**
 * Whether a sandboxed agent's call needs no approval. Its paths need no check, because the sandbox confines them.
 * `mayBeOtherServers` is set for what may be a tool of one of the owner's MCP servers, which act outside the sandbox.
 */
export function isGrantedInSandbox(call: ToolCallUpdate, allow: Allow, mayBeOtherServers: boolean): boolean {
  if (allow === 'all' || wilcoToolSchema.safeParse(call).success) return true;
  return !mayBeOtherServers && (allow === 'edits' || call.kind === 'read' || call.kind === 'search');
}

/** Whether nothing that the agent's tools can do would need approval. */
export const mayActUnasked = (agent: AgentSpec): boolean =>
  agent.allow === 'all' ||
  (agent.allow === 'edits' && isSandboxed(agent) && Object.keys(agent.mcpServers).length === 0);

/** Wilco's tools need no approval, so they attach only files in the agent's directory or files that were sent to it. */
export const mayAttach = (path: string, scope: PermissionScope): boolean =>
  isGranted(
    { toolCallId: 'attach', kind: 'read', locations: [{ path }] },
    { ...scope, allow: scope.allow === 'all' ? 'all' : 'edits' },
  );

/**
 * Never picks an `always` option, which would decide later requests without the owner. Matches by kind, because ids
 * differ between runtimes.
 */
export function selectPermissionOption(options: PermissionOption[], granted: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (granted ? 'allow_once' : 'reject_once'));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}
