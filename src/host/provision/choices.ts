// The settings that an owner chooses for an agent, before they are checked against its machine.
import { z } from 'zod';
import { type AgentSpec, agentSpecSchema, isSandboxed } from '../../home/agents.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { handleSchema } from '../../protocol/handles.ts';
import { defaultTimers, formatSpan } from '../../protocol/time.ts';
import { presets } from '../runtimes/presets.ts';
import { findIgnoredSettings } from './supported.ts';

const choicesSchema = agentSpecSchema.partial({ runtime: true }).extend({ name: handleSchema });

/** All of an agent's settings. Paths may be relative, and a preset may replace `runtime`. */
export type AgentChoices = z.infer<typeof choicesSchema>;

/** The options that were given. An omitted option keeps its value, or gets its default. */
export type AgentChanges = Pick<AgentSpec, 'name'> & Partial<Omit<AgentSpec, 'path'>>;

/** Checks only the shape. `applyAgentChanges` checks the values after merging them. */
export const agentChangesSchema = z.looseObject({ name: handleSchema }).transform((changes) => changes as AgentChanges);

const WORKTREE_PARALLEL = 4;

/** New entries are added to the old ones. An empty entry removes all that come before it. */
function extendList(before: string[] = [], added: unknown = []): unknown {
  if (!Array.isArray(added)) return added;
  const all = [...before, ...added];
  return all.slice(all.lastIndexOf('') + 1);
}

/** The flags that widen a sandbox. */
function sandboxFlagsIn({ readable, writable, network, unixSockets }: Partial<AgentSpec>): Record<string, boolean> {
  const hasEntry = (list?: string[]): boolean => Array.isArray(list) && list.some(Boolean);
  return {
    '--readable': hasEntry(readable),
    '--writable': hasEntry(writable),
    '--network': hasEntry(network),
    '--unix-sockets': Boolean(unixSockets),
  };
}

const flagsThatAreSet = (flags: Record<string, unknown>): string[] => Object.keys(flags).filter((flag) => flags[flag]);

/** Such a flag would suggest limits that the agent does not have. */
function checkSandboxFlags(changes: AgentChanges, { name, sandbox, preset, runtime }: AgentChoices): void {
  const flags = flagsThatAreSet(sandboxFlagsIn(changes));
  const hasSandbox = preset || !runtime ? sandbox !== false : isSandboxed({ sandbox, runtime });
  if (flags.length === 0 || hasSandbox) return;
  const problem = `${name} has no sandbox, so ${flags.join(' and ')} would do nothing: it can reach all that you can.`;
  throw new WilcoError('user_error', `${problem} Use --sandbox to confine it.`);
}

export function applyAgentChanges(changes: AgentChanges, before: Partial<AgentSpec>): AgentChoices {
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  const parsed = choicesSchema.safeParse({
    respondTo: 'owner',
    parallel: 1,
    ...before,
    // With worktrees turned off, turns share a directory again and must stop running in parallel.
    ...(changes.worktree !== undefined &&
      changes.worktree !== before.worktree && { parallel: changes.worktree ? WORKTREE_PARALLEL : 1 }),
    ...(changes.runtime && { preset: null }),
    ...given,
    env: { ...before.env, ...changes.env },
    readable: extendList(before.readable, changes.readable),
    writable: extendList(before.writable, changes.writable),
    network: extendList(before.network, changes.network),
    path: before.path,
  });
  if (!parsed.success) throw new WilcoError('user_error', `The agent's ${firstIssue(parsed.error)}`);

  // An ignored setting that was accepted earlier is no reason to refuse a change to another.
  const { preset, runtime } = parsed.data;
  const isNewRuntime = preset !== before.preset || runtime?.type !== before.runtime?.type;
  const refused = findIgnoredSettings(parsed.data).filter(({ setting }) => isNewRuntime || setting in given);
  if (refused.length > 0) throw new WilcoError('user_error', refused.map(({ problem }) => problem).join('\n'));
  checkSandboxFlags(changes, parsed.data);
  if (changes.setup && !parsed.data.worktree)
    throw new WilcoError('user_error', '--setup runs in each new worktree, so it needs --worktree too.');
  if (changes.check && !parsed.data.worktree)
    throw new WilcoError('user_error', '--check runs on each revision in a worktree, so it needs --worktree too.');
  if (changes.checkTimeout && !parsed.data.check)
    throw new WilcoError('user_error', '--check-timeout limits the check, so it needs --check too.');
  return parsed.data;
}

/** The flags that give a model more than the defaults do, and that only the host's own machine may therefore set. */
export function localFlagsIn(settings: Partial<AgentSpec>): string[] {
  const { env, mcpServers, allow, sandbox } = settings;
  return flagsThatAreSet({
    '--env': Object.keys(env ?? {}).length > 0,
    '--mcp': Object.keys(mcpServers ?? {}).length > 0,
    '--allow all': allow === 'all',
    '--no-sandbox': sandbox === false,
    ...sandboxFlagsIn({ ...settings, network: [] }),
  });
}

/** These options would let a command's signer run anything without approval, so they cannot be set remotely. */
export function checkRemoteChanges(changes: AgentChanges): void {
  const { name, runtime, sandbox } = changes;
  // Null asks for the default, which for an exec command is no sandbox.
  const settings = sandbox === null ? { ...changes, sandbox: false } : changes;
  const flags = [
    ...(runtime ? [`--${runtime.type}`] : []),
    ...(changes.setup ? ['--setup'] : []),
    ...(changes.check ? ['--check'] : []),
    ...localFlagsIn(settings),
  ];
  if (flags.length === 0) return;
  throw new WilcoError(
    'user_error',
    `${flags.join(' and ')} can be set only on the host's own machine. Run the command for ${name} there, without --host.`,
  );
}

export function warningsForChanges({
  preset,
  runtime,
  dailyLimit,
  checkTimeout = 0,
  env = {},
}: AgentChanges): string[] {
  const silence = `The relay ends a turn whose command prints nothing for ${formatSpan(defaultTimers.toolTimeout)}. If the check can be quiet for that long, raise WILCO_TOOL_TIMEOUT on the relay too.`;
  const cost =
    'A limit in dollars works only if this ACP server reports its cost. `wilco agents status` shows whether it does.';
  const mayIgnoreLimit = runtime?.type === 'acp' && dailyLimit && 'costUsd' in dailyLimit;
  const profile = 'Hermes ignores HERMES_PROFILE. Use --profile, which sets HERMES_HOME.';
  return [
    (preset && presets[preset].warning) || [],
    'HERMES_PROFILE' in env ? profile : [],
    mayIgnoreLimit ? cost : [],
    checkTimeout >= defaultTimers.toolTimeout ? silence : [],
  ].flat();
}
