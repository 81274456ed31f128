// Checks that work can reach each agent: the relay knows the agent, it is in a channel, and it accepts people's asks.
import { agentPath } from '../../../home/agents.ts';
import { hasAccessEnded } from '../../../host/link/access.ts';
import { explain, shellQuote, shortId } from '../../../protocol/explain.ts';
import type { QuotedDelivery } from '../../../protocol/operations/deliveries.ts';
import type { ChannelView } from '../../../protocol/shapes.ts';
import { type Check, type Finding, warning } from '../check.ts';
import { isError, tryCatch } from '../try-catch.ts';

interface AdmissionData {
  /** Agents that have a file in this home, but that the relay does not let this host act for. */
  refused: Array<{ name: string; path: string; reason: string }>;
  /** The names of agents that are in no channel. */
  withoutChannel: string[];
  declined: QuotedDelivery[];
}

const isInAnyChannel = (pubkey: string, channels: ChannelView[]): boolean =>
  channels.some(({ type, archived, pubkeys }) => type === 'stream' && !archived && pubkeys.includes(pubkey));

function evaluate({ refused, withoutChannel, declined }: AdmissionData): Finding[] {
  // There is nothing to fix about an ask from or to someone who has been removed.
  const current = declined.filter(({ displayNames }) => !displayNames);
  const newest = [...new Map(current.toReversed().map((ask) => [`${ask.to} ${ask.origin}`, ask])).values()];
  return [
    ...refused.map(({ name, path, reason }) =>
      warning(
        'agent.unknown',
        `This host has a file for ${name}, but the relay refuses it: ${reason}`,
        `If ${name} was removed on purpose, run \`rm ${shellQuote(path)}\`.`,
      ),
    ),
    ...withoutChannel.map((name) =>
      warning(
        'agent.channels',
        `${name} is not a member of any channel, so mentions of it in channels are held.`,
        `Run \`wilco channels add general ${name}\`.`,
      ),
    ),
    ...newest.map((ask) => {
      const { id, to, origin, circumstances } = ask;
      if (circumstances.sandboxRefusal || circumstances.resetRefusal) {
        const { cause, fix } = explain(ask, { now: 0, format: String });
        return warning('agent.declines', `${cause}.`, fix ?? '');
      }
      const editCommand = circumstances.type === 'chat' ? 'wilco join --session S' : `wilco agents edit ${to}`;
      return warning(
        'agent.declines',
        `${to} does not accept work from ${origin}, and has declined at least one request.`,
        `Run \`wilco retry ${shortId(id)}\` to allow the latest request, or \`${editCommand} --respond-to HANDLES\` to change who may ask.`,
      );
    }),
  ];
}

export const admissionCheck: Check<AdmissionData> = {
  name: 'admission',
  async gather(context) {
    const person = await context.asPerson();
    const [ownAgents, files, visibleChannels, needs] = await Promise.all([
      context.ownAgents(),
      context.agents(),
      person?.call('channels.list', {}),
      person?.call('needs', {}),
    ]);
    // An agent can be in channels that its owner cannot see, so ask as the agent where possible.
    const channelsByAgent = await Promise.all(
      files.map(async (file) => {
        const channels = await tryCatch(async () => (await context.asAgent(file))('channels.list', {}));
        if (isError(channels) && channels.retryable) throw channels;
        return { name: file.name, pubkey: file.key.pubkey, channels };
      }),
    );
    const hasNoChannel = ({ pubkey }: { pubkey: string }): boolean => {
      const channels = channelsByAgent.find((it) => it.pubkey === pubkey)?.channels ?? visibleChannels ?? [];
      return !isError(channels) && !isInAnyChannel(pubkey, channels);
    };
    return {
      // If the whole host is refused, the host's check says so once.
      refused: channelsByAgent.flatMap(({ name, pubkey, channels }) =>
        isError(channels) && !hasAccessEnded(channels)
          ? [{ name, path: agentPath(context.home, pubkey), reason: channels.message }]
          : [],
      ),
      withoutChannel: ownAgents.filter(hasNoChannel).map(({ name }) => name),
      declined: needs?.declined ?? [],
    };
  },
  evaluate,
};
