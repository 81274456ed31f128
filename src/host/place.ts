import { type AgentSpec, agentSpecSchema, type NewAgent, readAgent, removeAgent, saveAgent } from '../home/agents.ts';
import { expandPath, type Home } from '../home/home.ts';
import type { AuthTag } from '../protocol/attestation.ts';
import { firstIssue, WilcoError } from '../protocol/errors.ts';
import { handleSchema } from '../protocol/handles.ts';
import { Key } from '../protocol/keys.ts';
import type { AgentView } from '../protocol/shapes.ts';
import { profile } from '../protocol/templates.ts';
import { RelayLink } from './relay-link.ts';
import { environmentOf } from './runtimes/environment.ts';
import { checkDirectory, checkProgram } from './runtimes/launchable.ts';

function checked(home: Home, typed: NewAgent): AgentSpec {
  const parsed = agentSpecSchema.extend({ name: handleSchema }).safeParse(typed);
  if (!parsed.success) throw new WilcoError('user_error', `The agent's ${firstIssue(parsed.error)}`);
  const spec = { ...parsed.data, cwd: expandPath(parsed.data.cwd) };
  checkDirectory(spec);
  checkProgram(spec, environmentOf(home, spec));
  return spec;
}

function isReplyLost(error: unknown): boolean {
  if (!(error instanceof WilcoError && error.code === 'network_error')) return false;
  return (error.cause as NodeJS.ErrnoException | undefined)?.code !== 'ECONNREFUSED';
}

/** Makes an agent and places it on this home's host, which need not be running. */
export async function placeAgent(
  home: Home,
  { key = Key.generate(), ...typed }: NewAgent & { key?: Key },
  attest: (pubkey: string) => AuthTag,
): Promise<AgentView> {
  const spec = checked(home, typed);
  const { name, respondTo, parallel } = spec;
  const authTag = attest(key.pubkey);
  const link = new RelayLink(home);
  const before = readAgent(home, key.pubkey);

  // The file comes first, so that the host can never be handed a turn for an agent that it does not know.
  saveAgent(home, { ...spec, key, authTag });
  try {
    return await link.call('place', () => ({
      profile: key.sign(profile(name, authTag), link.now()),
      respondTo,
      parallel,
    }));
  } catch (error) {
    // The agent may be placed all the same, and then this file has its only key.
    if (isReplyLost(error)) throw error;
    if (before) saveAgent(home, before);
    else removeAgent(home, key.pubkey);
    throw error;
  }
}
