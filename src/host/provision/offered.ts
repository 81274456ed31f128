// Refuses the settings that a running ACP server does not offer. With any of them, every turn would fail.
import type { AgentSpec } from '../../home/agents.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { formatSpan, MINUTE } from '../../protocol/time.ts';
import { type Clock, settlesWithin } from '../core/clock.ts';
import { OptionRefused } from '../runtimes/acp/options.ts';
import type { Sessions } from '../runtimes/acp/sessions.ts';
import { loginAdvice, presets } from '../runtimes/presets.ts';
import type { ProgressOptions } from './adapters.ts';

const SESSION_TIMEOUT_MS = MINUTE;

const titleOf = ({ name, preset }: AgentSpec): string => (preset ? presets[preset].title : `${name}'s runtime`);

function checkMcpTransports(spec: AgentSpec, { mcpCapabilities }: Sessions): void {
  const offered = ['stdio', ...(['http', 'sse'] as const).filter((type) => mcpCapabilities?.[type])];
  for (const [name, { type }] of Object.entries(spec.mcpServers)) {
    if (offered.includes(type)) continue;
    const cause = `${titleOf(spec)} cannot use the MCP server ${name}, whose type is ${type}.`;
    throw new WilcoError(
      'user_error',
      `${cause} It offers ${offered.join(' and ')}. Give --mcp a file without that server.`,
    );
  }
}

/** Opening a session sets its model and its effort, and calls no model. */
async function openSession(sessions: Sessions, clock: Clock): Promise<void> {
  // biome-ignore lint/correctness/useHookAtTopLevel: this is not a React hook
  const opening = sessions.useTemporary(async () => undefined);
  if (await settlesWithin(clock, SESSION_TIMEOUT_MS, opening)) return opening;
  throw new Error(`it opened no session within ${formatSpan(SESSION_TIMEOUT_MS)}`);
}

export async function checkOffered(
  spec: AgentSpec,
  sessions: Sessions,
  clock: Clock,
  { onProgress, onWarning = onProgress, signal }: ProgressOptions,
): Promise<void> {
  const { preset, model, effort } = spec;
  checkMcpTransports(spec, sessions);
  const setsModel = model !== null && !(preset && presets[preset].modelVariable);
  const flags = [setsModel && '--model', effort !== null && '--effort'].filter(Boolean).join(' and ');
  if (flags === '') return;
  onProgress(`Opening a session to check ${flags}`);
  try {
    await openSession(sessions, clock);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof OptionRefused && !error.mayNeedLogin)
      throw new WilcoError('user_error', `${titleOf(spec)} cannot run with these settings: ${error.message}`);
    const cause = `Wilco could not check ${flags} with ${titleOf(spec)}: ${messageOf(error).replace(/\.$/, '')}.`;
    onWarning(
      `${cause} If it is not logged in yet, ${loginAdvice(spec)}. Then \`wilco agents edit ${spec.name}\` checks again.`,
    );
  }
}
