// The calls that this node carries, kept in step with the directory: it says who has a seat, and they who is still there.
import { mayStay } from '../../../policy/huddles.ts';
import { huddleOver, type Verdict } from '../../../policy/verdicts.ts';
import type { Directory, HuddleStream } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { RelayNode } from '../../core/node.ts';
import type { AudioSocket } from './audio-socket.ts';
import { AudioCall, type Peer } from './call.ts';
import { endHuddle, freeSeat, type Joining, joinAct, type Seat, takeSeat } from './changes.ts';

export class Calls {
  readonly #node: RelayNode;
  readonly #calls = new Map<string, AudioCall>();
  /** The ids of the seats that have a socket, from before they are taken. */
  readonly #held = new Set<string>();
  readonly #timer = setInterval(() => void this.#tidy(), SECOND);
  #reviewed: Directory;
  #isTidying = false;
  #isClosed = false;

  constructor(node: RelayNode) {
    this.#node = node;
    this.#reviewed = node.store.directory;
    node.feed.listen({ stored: () => this.#review(), ephemeral: () => undefined });
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
  }

  /** Throws the refusal, if there is one. */
  async join(line: AudioSocket, who: Omit<Seat, 'id'>, joining: Omit<Joining, 'node'>): Promise<Peer> {
    const seat = { ...who, id: randomHex(8) };
    this.#held.add(seat.id);
    try {
      await this.#node.store.write(
        seat.pubkey,
        (tx) => joinAct(tx, seat, joining),
        (tx) => takeSeat(tx, seat, { ...joining, node: this.#node.cluster.id }),
      );
      this.#review();
      // A later write of the same batch may have taken the seat away again.
      const refusal = this.#judge(seat, this.#reviewed);
      if (refusal) throw refusal;
    } catch (error) {
      this.#held.delete(seat.id);
      throw error;
    }
    const call = this.#calls.get(seat.huddle) ?? new AudioCall(joining.version);
    this.#calls.set(seat.huddle, call);
    return call.add(seat, line);
  }

  leave(peer: Peer): void {
    const { id, huddle } = peer.seat;
    const call = this.#calls.get(huddle);
    call?.remove(peer);
    if (call?.peers.size === 0) this.#calls.delete(huddle);
    if (this.#held.delete(id)) void this.#tidy();
  }

  /** A peer's call, once those who have lost access are out of it. The feed may lag behind the directory. */
  of(peer: Peer): AudioCall | undefined {
    this.#review();
    return this.#calls.get(peer.seat.huddle);
  }

  #judge({ id, huddle, pubkey }: Seat, before: Directory): Verdict {
    const { directory } = this.#node.store;
    const stream = directory.huddle(huddle);
    if (!stream) return huddleOver();
    if (stream.huddle.seats[pubkey] !== id) return new Refusal('duplicate', 'you have joined this huddle elsewhere');
    return mayStay(before, directory, pubkey, stream);
  }

  #review(): void {
    const before = this.#reviewed;
    this.#reviewed = this.#node.store.directory;
    if (before === this.#reviewed) return;
    for (const peer of [...this.#calls.values()].flatMap(({ peers }) => [...peers])) {
      const refusal = this.#judge(peer.seat, before);
      if (!refusal) continue;
      peer.line.hangUp(refusal);
      this.leave(peer);
    }
  }

  #vacated({ id: huddle, huddle: { seats, servedBy } }: HuddleStream): Seat[] {
    if (servedBy?.node !== this.#node.cluster.id) return [];
    return Object.entries(seats).flatMap(([pubkey, id]) => (this.#held.has(id) ? [] : { id, huddle, pubkey }));
  }

  /** Frees the seats whose sockets are gone, and ends what nobody came to. What fails is met again in a second. */
  async #tidy(): Promise<void> {
    if (this.#isTidying || this.#isClosed) return;
    const { store, timers, log } = this.#node;
    const startedBy = Date.now() - timers.pickup;
    const isDeserted = ({ huddle }: HuddleStream): boolean => !huddle.servedBy && huddle.startedAt <= startedBy;
    const streams = store.directory.huddles();
    const vacated = streams.flatMap((stream) => this.#vacated(stream));
    if (vacated.length === 0 && !streams.some(isDeserted)) return;
    this.#isTidying = true;
    await this.#node.store
      .writeAsRelay((tx) => {
        for (const seat of vacated) freeSeat(tx, seat);
        for (const stream of tx.directory.huddles().filter(isDeserted)) endHuddle(tx, stream);
      })
      .catch((error) => log.warn({ err: error }, 'could not record who has left a huddle; trying again'));
    this.#isTidying = false;
  }
}
