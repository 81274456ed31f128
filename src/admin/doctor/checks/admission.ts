// Whether work can reach an agent: the relay knows it, it is in a channel, and it takes what people ask of it.
import { agentPath } from '../../../home/agents.ts';
import { shellWord, shortId } from '../../../protocol/explain.ts';
import type { Quoted } from '../../../protocol/operations/deliveries.ts';
import type { ChannelView } from '../../../protocol/shapes.ts';
import { attempt, failed } from '../attempt.ts';
import { type Check, type Finding, warning } from '../check.ts';

interface Facts {
  /** Agents of this home that the relay does not let its host act for. */
  refused: Array<{ name: string; path: string; why: string }>;
  /** Those in no channel. */
  loners: string[];
  declined: Quoted[];
}

const isInOne = (pubkey: string, channels: ChannelView[]): boolean =>
  channels.some(({ type, archived, pubkeys }) => type === 'stream' && !archived && pubkeys.includes(pubkey));

function judge({ refused, loners, declined }: Facts): Finding[] {
  const newest = [...new Map(declined.toReversed().map((ask) => [`${ask.to} ${ask.origin}`, ask])).values()];
  return [
    ...refused.map(({ name, path, why }) =>
      warning(
        'agent.unknown',
        `This host has a file for ${name}, but the relay refuses it: ${why}`,
        `If ${name} was removed on purpose, run \`rm ${shellWord(path)}\`.`,
      ),
    ),
    ...loners.map((name) =>
      warning(
        'agent.channels',
        `${name} is a member of no channel, so a mention of it in one is held.`,
        `Run \`wilco channels add general ${name}\`.`,
      ),
    ),
    ...newest.map(({ id, to, origin, circumstances }) => {
      const change = circumstances.type === 'chat' ? 'wilco join --session S' : `wilco agents edit ${to}`;
      return warning(
        'agent.declines',
        `${to} takes no work from ${origin}, and has declined some.`,
        `\`wilco retry ${shortId(id)}\` lets that run once, and \`${change} --respond-to HANDLES\` says who may ask.`,
      );
    }),
  ];
}

export const admission: Check<Facts> = {
  name: 'admission',
  async gather(scene) {
    const person = await scene.asPerson();
    const [own, files, visible, needs] = await Promise.all([
      scene.ownAgents(),
      scene.agents(),
      person?.call('channels.list', {}),
      person?.call('needs', {}),
    ]);
    // An agent can be in channels that its owner cannot see, so its own word counts where it can be had.
    const asked = await Promise.all(
      files.map(async (file) => {
        const channels = await attempt(async () => (await scene.asAgent(file))('channels.list', {}));
        if (failed(channels) && channels.retryable) throw channels;
        return { name: file.name, pubkey: file.key.pubkey, channels };
      }),
    );
    const isLoner = ({ pubkey }: { pubkey: string }): boolean => {
      const channels = asked.find((it) => it.pubkey === pubkey)?.channels ?? visible ?? [];
      return !failed(channels) && !isInOne(pubkey, channels);
    };
    return {
      refused: asked.flatMap(({ name, pubkey, channels }) =>
        failed(channels) ? [{ name, path: agentPath(scene.home, pubkey), why: channels.message }] : [],
      ),
      loners: own.filter(isLoner).map(({ name }) => name),
      declined: needs?.declined ?? [],
    };
  },
  judge,
};
