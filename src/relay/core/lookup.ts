// Resolves a name or id that a person typed, or throws an error that suggests the closest match.
import { mayReadChannel, readableChannels, readableChannelsWithoutDms } from '../../policy/read.ts';
import { didYouMean } from '../../protocol/did-you-mean.ts';
import type { Agent, Channel, Directory, Member } from '../../protocol/directory.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import { normalizeHandle } from '../../protocol/handles.ts';
import { isRoom } from '../../protocol/terminal-chats.ts';
import type { Call } from './operation.ts';
import { retentionHint } from './retention.ts';

function refuseRemoved(directory: Directory, name: string, fix: string): void {
  const removed = directory.removedMember(name);
  if (removed) throw new WilcoError('not_found', `@${removed.name} was removed from this workspace. ${fix}`);
}

export function findMember(directory: Directory, typed: string): Member {
  const name = normalizeHandle(typed);
  const member = directory.memberCalled(name) ?? directory.member(directory.accountOf(name));
  if (member) return member;
  refuseRemoved(directory, name, 'Run `wilco who` to list everyone.');
  throw new WilcoError(
    'not_found',
    `Nobody here is called @${name}.${didYouMean(name, directory.handles, '@')} Run \`wilco who\` to list everyone.`,
  );
}

export function findAgent(directory: Directory, typed: string): Agent {
  const name = normalizeHandle(typed);
  const member = directory.memberCalled(name) ?? directory.member(directory.accountOf(name));
  if (member?.type === 'agent') return member;
  if (!member) refuseRemoved(directory, name, 'Run `wilco agents status` to list the agents.');
  const nearest = didYouMean(
    name,
    directory.findAgents().map((agent) => agent.name),
  );
  const problem = member ? `${name} is a person, not an agent.` : `There is no agent called ${name}.${nearest}`;
  throw new WilcoError(
    member ? 'user_error' : 'not_found',
    `${problem} Run \`wilco agents status\` to list the agents.`,
  );
}

function findDmWith(directory: Directory, reader: string, handles: string): Channel {
  const others = handles.split(',').map((handle) => findMember(directory, handle).pubkey);
  const dm = directory.dm([reader, ...others]);
  if (!dm)
    throw new WilcoError(
      'not_found',
      `You have no DM with ${handles} yet. Run \`wilco send ${handles} TEXT\` to open one.`,
    );
  return dm;
}

export function findChannel(directory: Directory, reader: string, typed: string): Channel {
  if (typed.startsWith('@')) return findDmWith(directory, reader, typed);
  const wanted = typed.replace(/^#/, '').normalize().toLowerCase();
  if (mayReadChannel(directory, reader, wanted)) return directory.channel(wanted) as Channel;

  const withName = (name: string): Channel[] =>
    directory.findChannels(`name:${name}`).filter(({ id }) => mayReadChannel(directory, reader, id));
  const byName = withName(wanted).length > 0 ? withName(wanted) : withName(`shared:${wanted}`);
  const current = byName.filter(({ archived }) => !archived);
  // Each person has their own rooms, which take priority.
  const own = current.filter((it) => isRoom(it) && it.creator === (directory.agent(reader)?.owner ?? reader));
  // Short text is more likely a mistyped name than the start of an id.
  const mayBeId = byName.length === 0 && /^[0-9a-f-]{4,}$/.test(wanted) && !typed.startsWith('#');
  const byId = mayBeId ? readableChannels(directory, reader).filter(({ id }) => id.startsWith(wanted)) : [];
  const [found, ...others] = [own, current, byName, byId].find((matches) => matches.length > 0) ?? [];
  if (!found) {
    const nearest = didYouMean(
      wanted,
      readableChannelsWithoutDms(directory, reader).map(({ name }) => name),
      '#',
    );
    const asDm = directory.memberCalled(wanted) ? ` For the DM, write @${wanted}.` : '';
    throw new WilcoError(
      'not_found',
      `There is no channel "${typed}".${asDm || nearest} Run \`wilco channels list\` to see the channels.`,
    );
  }
  if (others.length === 0) return found;
  const choices = [found, ...others].map(({ id, name }) => `${shortId(id)} (#${name})`).join(', ');
  throw new WilcoError('user_error', `"${typed}" could be any of ${choices}. Use the channel's id instead.`);
}

export interface FoundId {
  id: string;
  /** The id of the message, or of the delivery's message. */
  message: string;
  delivery: string | null;
}

const SELECTIVE_PREFIX = 8;

async function findByIdPrefix({ node, caller }: Call, prefix: string): Promise<FoundId[]> {
  const { messages, deliveries } = node.store.query(caller, { type: 'readAcrossChannels' });
  const { directory } = node.store;
  // Few messages share a long prefix. With a short one, those that the caller cannot read could crowd out the rest.
  const channels =
    prefix.length < SELECTIVE_PREFIX ? readableChannels(directory, caller).map(({ id }) => id) : undefined;
  const [posted, delivered] = await Promise.all([messages.idsLike(prefix, channels), deliveries.withIdLike(prefix)]);
  const isReadable = ({ channel }: { channel: string | null }): boolean =>
    channel !== null && mayReadChannel(directory, caller, channel);
  return [
    ...posted.filter(isReadable).map(({ id }) => ({ id, message: id, delivery: null })),
    ...delivered.filter(isReadable).map(({ id, message }) => ({ id, message, delivery: id })),
  ];
}

/** Finds a message or a delivery by a unique prefix of its id, among those that the caller may read. */
export async function findId(call: Call, typed: string): Promise<FoundId> {
  const prefix = typed.toLowerCase();
  const fix = 'Run `wilco sent` or `wilco read CHANNEL` to see ids.';
  if (!/^[0-9a-f]{1,64}$/.test(prefix))
    throw new WilcoError('user_error', `"${typed}" is not an id: ids are hex digits. ${fix}`);

  const [found, ...others] = await findByIdPrefix(call, prefix);
  if (found && others.length === 0) return found;
  if (found) {
    const some = [found, ...others].slice(0, 5).map(({ id }) => id.slice(0, Math.max(8, prefix.length + 4)));
    throw new WilcoError('user_error', `Several ids begin with ${prefix}: ${some.join(', ')}. Give more of the id.`);
  }
  const near = prefix.length > 3 ? await findByIdPrefix(call, prefix.slice(0, 3)) : [];
  const nearest = didYouMean(
    prefix,
    near.map(({ id }) => id.slice(0, Math.max(8, prefix.length))),
  );
  const hint = await call.node.store.readAsRelay((tx) => retentionHint(tx, 'messages'));
  throw new WilcoError('not_found', `No message or delivery has the id ${prefix}.${hint}${nearest} ${fix}`);
}
