// Finds the slash commands that fit what is being typed.
import { useQuery } from '@tanstack/react-query';
import { fetchSlashCommands } from '../../client/hosting.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { SlashCommand } from '../../protocol/hosting.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { MINUTE } from '../../protocol/time.ts';
import { agentQueryKey } from '../agents/use-host-reply.ts';
import { filterByName } from '../ui/use-listbox.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

export interface SlashCompletions {
  /** What follows the slash. */
  typed: string;
  commands: SlashCommand[];
  /** Why there is no list. */
  note?: string;
}

/** A command starts its message. Gemini's names can have spaces: `memory show`. */
const PARTIAL_COMMAND = /^\s*(?:@([\w-]+)\s+)?\/([^\s/][^\n/]{0,80})?$/;
/** Each fetch is a signed command that may start the runtime. */
const CACHE_MS = 10 * MINUTE;

/** The user's own agent that is mentioned, or else the one that this DM is with. */
function useOwnAgent(channelId: string, handle: string | undefined): AgentView | undefined {
  const { me, agents, channels } = useWorkspace();
  const channel = channels.find(({ id }) => id === channelId);
  const isMeant = ({ name, pubkey }: AgentView): boolean =>
    handle
      ? name === handle.toLowerCase()
      : channel?.type === 'dm' && channel.pubkeys.length === 2 && channel.pubkeys.includes(pubkey);
  return agents.find((agent) => agent.owner === me.name && agent.type === 'hosted' && isMeant(agent));
}

function whyUnavailable({ name, status, hosts }: AgentView): string | undefined {
  if (!hosts.some(({ online }) => online)) return `${name}'s host is offline, so its commands cannot be listed.`;
  return status === 'stopped' ? `${name} is stopped, so its commands cannot be listed.` : undefined;
}

/** `before` is the text before the caret. Undefined unless that is the start of a command for one of the user's agents. */
export function useSlashCommands(channel: string, before: string): SlashCompletions | undefined {
  const { wilco } = useWorkspace();
  const [match, handle, typed = ''] = PARTIAL_COMMAND.exec(before) ?? [];
  const agent = useOwnAgent(channel, handle);
  const { pubkey = '' } = agent ?? {};
  const unavailable = agent && whyUnavailable(agent);
  const { data, error, isFetching } = useQuery({
    queryKey: [...agentQueryKey(pubkey), 'commands'],
    queryFn: () => fetchSlashCommands(wilco, pubkey),
    enabled: match !== undefined && agent !== undefined && !unavailable,
    staleTime: CACHE_MS,
    gcTime: CACHE_MS,
    retry: false,
  });
  if (match === undefined || !agent) return undefined;

  const commands = filterByName(data ?? [], typed, ({ name }) => name);
  if (data?.length || typed.includes(' ')) return { typed, commands };
  if (unavailable) return { typed, commands, note: unavailable };
  if (isFetching) return { typed, commands, note: `Loading ${agent.name}'s commands…` };
  const note = error ? `Cannot list ${agent.name}'s commands: ${messageOf(error)}` : `${agent.name} has no commands.`;
  return { typed, commands, note };
}
