// Changes to huddles, each with the event by which its channel learns of it.
import { huddleOver } from '../../../policy/verdicts.ts';
import type { HuddleStream } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { huddleEvent } from '../../../protocol/huddles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { addMembers, defaultRole, describeChannel, removeMember } from '../channels/changes.ts';
import type { Desk } from '../../core/transaction.ts';

/** One socket's place in a huddle. A key that joins again gets a new seat, and loses the old. */
export interface Seat {
  id: string;
  huddle: string;
  pubkey: string;
}

export interface Joining {
  /** The channel that the client believes the huddle to be in. */
  parent: string | undefined;
  node: string;
  version: number;
}

function announce(desk: Desk, kind: number, { id, huddle: { parent } }: HuddleStream, about: string): void {
  desk.issue(huddleEvent(kind, parent, id, about), { channel: parent });
}

function checkRoom({ huddle: { seats, carrier } }: HuddleStream, pubkey: string, { node, version }: Joining): void {
  if (carrier && carrier.node !== node)
    throw new Refusal(
      'invalid',
      'another node of the relay carries this huddle',
      'Have the balancer choose a node by the path, as docs/cluster.md shows.',
    );
  if (carrier && carrier.version !== version)
    throw new Refusal('invalid', `this huddle speaks protocol_version ${carrier.version}, not ${version}`);
  if (!(pubkey in seats) && Object.keys(seats).length >= limits.huddlePeers)
    throw new Refusal('invalid', `the huddle is full: it takes ${limits.huddlePeers} at most`);
}

/** The gate decides here, in the writer, so that no change of access can come between it and the seat. */
export function takeSeat(desk: Desk, { id, huddle, pubkey }: Seat, joining: Joining): void {
  const before = desk.directory.huddle(huddle);
  const channel = joining.parent ?? before?.huddle.parent;
  if (channel === undefined) throw huddleOver();
  desk.allow(pubkey, { type: 'joinHuddle', channel, huddle });
  const stream = before as HuddleStream;
  checkRoom(stream, pubkey, joining);

  const { node, version } = joining;
  const seats = { ...stream.huddle.seats, [pubkey]: id };
  desk.putChannel({ ...stream, huddle: { ...stream.huddle, seats, carrier: { node, version } } });
  if (!(pubkey in stream.members)) addMembers(desk, huddle, [{ pubkey, role: defaultRole(desk, pubkey) }], pubkey);
  if (!(pubkey in stream.huddle.seats)) announce(desk, Kind.huddleJoined, stream, pubkey);
}

/** The last to go ends the huddle. */
export function freeSeat(desk: Desk, { id, huddle, pubkey }: Seat): void {
  const stream = desk.directory.huddle(huddle);
  if (stream?.huddle.seats[pubkey] !== id) return;
  const { [pubkey]: _, ...seats } = stream.huddle.seats;
  announce(desk, Kind.huddleLeft, stream, pubkey);
  if (Object.keys(seats).length === 0) {
    endHuddle(desk, stream, pubkey);
    return;
  }
  desk.putChannel({ ...stream, huddle: { ...stream.huddle, seats } });
  // Or one who has lost the channel would go on reading who joins.
  if (stream.huddle.isBare) removeMember(desk, huddle, pubkey, pubkey);
}

/** A stream that never held text leaves nothing to keep. */
export function closeStream(desk: Desk, { huddle, ...stream }: HuddleStream): void {
  describeChannel(desk, { ...stream, archived: true, deleted: huddle.isBare });
}

export function endHuddle(desk: Desk, stream: HuddleStream, last = stream.creator): void {
  closeStream(desk, stream);
  announce(desk, Kind.huddleEnded, stream, last);
}
