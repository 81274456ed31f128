// Changes to huddles. Each also appends the event that announces it in the huddle's channel.

import type { Act } from '../../../policy/act.ts';
import { huddleOver } from '../../../policy/refusals.ts';
import type { HuddleStream } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { huddleEvent } from '../../../protocol/huddles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { addToChannel, defaultRole, removeFromChannel, saveChannel } from '../channels/changes.ts';

/** One socket's place in a huddle. A key that joins again gets a new seat and loses the old one. */
export interface Seat {
  id: string;
  huddle: string;
  pubkey: string;
}

export interface JoinOptions {
  /** The channel that the client believes the huddle to be in. */
  parent: string | undefined;
  node: string;
  version: number;
}

function announce(tx: Transaction, kind: number, { id, huddle: { parent } }: HuddleStream, about: string): void {
  tx.appendRelayEvent(huddleEvent(kind, parent, id, about), { channel: parent });
}

function checkCanJoin(
  { huddle: { seats, servedBy } }: HuddleStream,
  pubkey: string,
  { node, version }: JoinOptions,
): void {
  if (servedBy && servedBy.node !== node)
    throw new Refusal(
      'invalid',
      'another node of the relay is serving this huddle',
      "Configure the load balancer to choose a node by the URL's path, as docs/cluster.md shows.",
    );
  if (servedBy && servedBy.version !== version)
    throw new Refusal('invalid', `this huddle uses protocol_version ${servedBy.version}, not ${version}`);
  if (!(pubkey in seats) && Object.keys(seats).length >= limits.huddlePeers)
    throw new Refusal('invalid', `the huddle is full: it takes ${limits.huddlePeers} at most`);
}

export function joinAct({ directory }: Transaction, { huddle }: Seat, { parent }: Pick<JoinOptions, 'parent'>): Act {
  const channel = parent ?? directory.huddle(huddle)?.huddle.parent;
  if (channel === undefined) throw huddleOver();
  return { type: 'joinHuddle', channel, huddle };
}

/** The gate has allowed `joinAct` in this transaction, so the huddle exists. */
export function takeSeat(tx: Transaction, { id, huddle, pubkey }: Seat, joining: JoinOptions): void {
  const stream = tx.directory.huddle(huddle) as HuddleStream;
  checkCanJoin(stream, pubkey, joining);

  const { node, version } = joining;
  const seats = { ...stream.huddle.seats, [pubkey]: id };
  tx.putChannel({ ...stream, huddle: { ...stream.huddle, seats, servedBy: { node, version } } });
  if (!(pubkey in stream.members)) addToChannel(tx, huddle, [{ pubkey, role: defaultRole(tx, pubkey) }], pubkey);
  if (!(pubkey in stream.huddle.seats)) announce(tx, Kind.huddleJoined, stream, pubkey);
}

/** The huddle ends when its last member leaves. */
export function freeSeat(tx: Transaction, { id, huddle, pubkey }: Seat): void {
  const stream = tx.directory.huddle(huddle);
  if (stream?.huddle.seats[pubkey] !== id) return;
  const { [pubkey]: _, ...seats } = stream.huddle.seats;
  announce(tx, Kind.huddleLeft, stream, pubkey);
  if (Object.keys(seats).length === 0) {
    endHuddle(tx, stream, pubkey);
    return;
  }
  tx.putChannel({ ...stream, huddle: { ...stream.huddle, seats } });
  // Otherwise a member who has lost access to the channel could keep seeing who joins.
  if (stream.huddle.isAudioOnly) removeFromChannel(tx, huddle, pubkey, pubkey);
}

/** An audio-only stream is deleted as well as archived, because it has no text to keep. */
export function closeStream(tx: Transaction, { huddle, ...stream }: HuddleStream): void {
  saveChannel(tx, { ...stream, archived: true, deleted: huddle.isAudioOnly });
}

export function endHuddle(tx: Transaction, stream: HuddleStream, last = stream.creator): void {
  closeStream(tx, stream);
  announce(tx, Kind.huddleEnded, stream, last);
}
