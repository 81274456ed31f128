// Lets an owner manage agents on a host from any machine that has their key. The host gets only signatures, not the
// key.
import { z } from 'zod';
import type { DeliveryView } from '../protocol/delivery.ts';
import { withDisplayNames } from '../protocol/display-names.ts';
import { WilcoError } from '../protocol/errors.ts';
import { hex64, jsonOf } from '../protocol/event.ts';
import { handleSchema } from '../protocol/handles.ts';
import {
  type AgentSettings,
  type ChatRespondTo,
  type EditableSettings,
  type SlashCommand,
  type Survey,
  settingsSchema,
  slashCommandsSchema,
  surveySchema,
} from '../protocol/hosting.ts';
import type { Output } from '../protocol/operations/index.ts';
import type { AgentView } from '../protocol/shapes.ts';
import { isTokenLabel } from '../protocol/tokens.ts';
import { retry, sendCommand } from './control.ts';
import type { Wilco } from './wilco.ts';

export const surveyHost = async (wilco: Wilco, host: string): Promise<Survey> =>
  jsonOf(surveySchema).parse(await sendCommand(wilco, host, 'survey'));

export const isRepositoryOnHost = async (wilco: Wilco, host: string, directory: string): Promise<boolean> =>
  jsonOf(surveySchema).parse(await sendCommand(wilco, host, 'survey', directory)).isRepository === true;

export const fetchAgentSettings = async (wilco: Wilco, agent: string, timeoutMs?: number): Promise<AgentSettings> =>
  jsonOf(settingsSchema).parse(await sendCommand(wilco, agent, 'settings', '', timeoutMs));

/** The host may have to start the agent's runtime for this. */
export const fetchSlashCommands = async (wilco: Wilco, agent: string): Promise<SlashCommand[]> =>
  jsonOf(slashCommandsSchema).parse(await sendCommand(wilco, agent, 'commands'));

/** The last lines of an agent's logs or, with `turn`, the transcript of one delivery. */
export const fetchAgentLogs = async (
  wilco: Wilco,
  agent: string,
  query: { lines: number; turn?: string; after?: object | null },
): Promise<string> => (await sendCommand(wilco, agent, 'logs', JSON.stringify(query))) ?? '';

/** Fails early if a handle is taken, before an install that may take minutes. The relay makes the final check. */
export async function checkHandle(wilco: Wilco, name: string, pubkey?: string): Promise<void> {
  const holder = (await wilco.call('who', {})).find((member) => member.name === name);
  if (!holder || holder.pubkey === pubkey) return;
  const edit = holder.type === 'agent' ? `, or change that agent with \`wilco agents edit ${name}\`` : '';
  throw new WilcoError('conflict', `The handle ${name} is taken. Choose another${edit}.`);
}

/** Called for each setting that the host accepted without being able to check it. */
type OnWarning = (text: string) => void;

/**
 * Has a host test the settings and create the agent's key, then attests that key. To change an existing agent, pass its
 * key as `agent`.
 */
export async function placeAgent(
  wilco: Wilco,
  host: string,
  preparation: { changes: { name: string }; agent?: string },
  onWarning?: OnWarning,
): Promise<AgentView> {
  const agent = hex64.parse(await sendCommand(wilco, host, 'prepare', JSON.stringify(preparation)));
  const placement = { name: preparation.changes.name, agent, authTag: wilco.attest(agent) };
  const warnings = await sendCommand(wilco, host, 'place', JSON.stringify(placement));
  for (const warning of jsonOf(z.array(z.string())).parse(warnings ?? '[]')) onWarning?.(warning);
  return wilco.call('agents.get', { name: agent });
}

export async function addAgent(
  wilco: Wilco,
  host: string,
  name: string,
  settings: Partial<EditableSettings>,
  onWarning?: OnWarning,
): Promise<AgentView> {
  const handle = handleSchema.safeParse(name);
  if (!handle.success)
    throw new WilcoError('user_error', `"${name}" cannot be a name: ${handle.error.issues[0]?.message}`);
  await checkHandle(wilco, handle.data);
  return placeAgent(wilco, host, { changes: { name: handle.data, ...settings } }, onWarning);
}

/** Sets whom a terminal chat answers. That is the only setting of a chat that its owner can change remotely. */
export async function setChatRespondTo(
  wilco: Wilco,
  { name, pubkey, hosts }: AgentView,
  change: Omit<ChatRespondTo, 'chat'>,
): Promise<void> {
  const [host] = hosts;
  if (!host) throw new WilcoError('user_error', `${name} has no host, so you cannot change whom it answers.`);
  await sendCommand(wilco, host.pubkey, 'admit', JSON.stringify({ chat: pubkey, ...change }));
}

/** Settings that are left out stay unchanged. */
export function editAgent(
  wilco: Wilco,
  agent: AgentView,
  settings: Partial<EditableSettings>,
  onWarning?: OnWarning,
): Promise<AgentView> {
  const { name, pubkey, hosts } = agent;
  const [host] = hosts;
  if (!host)
    throw new WilcoError('user_error', `${name} is an outside agent, so change its settings in its own client.`);
  return placeAgent(wilco, host.pubkey, { changes: { name, ...settings }, agent: pubkey }, onWarning);
}

/** Lets the sender and the origin of a declined ask use the agent from now on, and retries that ask. */
export async function allowAlways(wilco: Wilco, ask: DeliveryView, shown?: string): Promise<Output<'retry'>> {
  // A removed member's marked name finds nobody, where their handle could find a newcomer.
  const { to, from, origin } = withDisplayNames(ask);
  const [agent, ...askers] = await Promise.all([
    wilco.call('agents.get', { name: to }),
    ...[from, origin].filter((name) => !isTokenLabel(name)).map((name) => wilco.call('members.get', { name })),
  ]);
  const sandboxed = await Promise.all(
    (ask.circumstances.sandboxRefusal?.askers ?? []).map(
      async (name) => (await wilco.call('agents.get', { name })).pubkey,
    ),
  );
  const outsiders = askers.filter(({ name, owner }) => (owner ?? name) !== agent.owner).map(({ pubkey }) => pubkey);
  if (agent.type === 'chat') await setChatRespondTo(wilco, agent, { whom: outsiders, besides: true });
  else {
    // Use the host's list: the owner signs the full list, and the relay could have added anyone to its own copy.
    const { respondTo } = await fetchAgentSettings(wilco, agent.pubkey);
    const listed = [...new Set([...(Array.isArray(respondTo) ? respondTo : []), ...outsiders, ...sandboxed])];
    if (respondTo !== 'anyone') await editAgent(wilco, agent, { respondTo: listed.length > 0 ? listed : 'owner' });
  }
  return retry(wilco, ask.id, { shown });
}
