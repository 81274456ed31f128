// The calls on this node, in sync with the directory. It says who has a seat; the sockets say who is still connected.
import { checkStayInHuddle } from '../../../policy/huddles.ts';
import { checkKey } from '../../../policy/keys.ts';
import { huddleOver, type PolicyResult } from '../../../policy/refusals.ts';
import type { Directory, HuddleStream } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { isWithin, SECOND } from '../../../protocol/time.ts';
import type { RelayNode } from '../../core/node.ts';
import type { AudioSocket } from './audio-socket.ts';
import { AudioCall, type Peer, type SignedSeat } from './call.ts';
import { endHuddle, freeSeat, type JoinOptions, joinAct, type Seat, takeSeat } from './changes.ts';

export class CallRegistry {
  readonly #node: RelayNode;
  readonly #calls = new Map<string, AudioCall>();
  /** The ids of the seats that have a socket. An id is added before its seat is written. */
  readonly #occupied = new Set<string>();
  readonly #timer = setInterval(() => void this.#cleanUp(), SECOND);
  #checkedDirectory: Directory;
  #isCleaningUp = false;
  #isClosed = false;

  constructor(node: RelayNode) {
    this.#node = node;
    this.#checkedDirectory = node.store.directory;
    node.feed.listen({ onStored: () => this.#dropUnauthorized(), onEphemeral: () => undefined });
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
  }

  /** Takes a seat and adds the socket to the call, or throws a refusal. */
  async join(socket: AudioSocket, who: Omit<SignedSeat, 'id'>, joining: Omit<JoinOptions, 'node'>): Promise<Peer> {
    const seat = { ...who, id: randomHex(8) };
    this.#occupied.add(seat.id);
    try {
      await this.#node.store.forKey(seat.key).write(
        seat.pubkey,
        (tx) => joinAct(tx, seat, joining),
        (tx) => takeSeat(tx, seat, { ...joining, node: this.#node.cluster.id }),
      );
      this.#dropUnauthorized();
      // A later write in the same batch may have taken the seat away again.
      const refusal = this.#refuseSeat(seat, this.#checkedDirectory);
      if (refusal) throw refusal;
    } catch (error) {
      this.#occupied.delete(seat.id);
      throw error;
    }
    const call = this.#calls.get(seat.huddle) ?? new AudioCall(joining.version);
    this.#calls.set(seat.huddle, call);
    return call.add(seat, socket);
  }

  leave(peer: Peer): void {
    const { id, huddle } = peer.seat;
    const call = this.#calls.get(huddle);
    call?.remove(peer);
    if (call?.peers.size === 0) this.#calls.delete(huddle);
    if (this.#occupied.delete(id)) void this.#cleanUp();
  }

  /** A peer's call. Peers that have lost access are removed first, because the feed may lag behind the directory. */
  callOf(peer: Peer): AudioCall | undefined {
    this.#dropUnauthorized();
    return this.#calls.get(peer.seat.huddle);
  }

  #refuseSeat({ id, huddle, pubkey, key }: SignedSeat, before: Directory): PolicyResult {
    const { directory } = this.#node.store;
    const stream = directory.huddle(huddle);
    if (!stream) return huddleOver();
    if (stream.huddle.seats[pubkey] !== id) return new Refusal('duplicate', 'you have joined this huddle elsewhere');
    return checkKey(directory, key) ?? checkStayInHuddle(before, directory, pubkey, stream);
  }

  #dropUnauthorized(): void {
    const before = this.#checkedDirectory;
    this.#checkedDirectory = this.#node.store.directory;
    if (before === this.#checkedDirectory) return;
    for (const peer of [...this.#calls.values()].flatMap(({ peers }) => [...peers])) {
      const refusal = this.#refuseSeat(peer.seat, before);
      if (!refusal) continue;
      peer.socket.closeWith(refusal);
      this.leave(peer);
    }
  }

  #findVacatedSeats({ id: huddle, huddle: { seats, servedBy } }: HuddleStream): Seat[] {
    if (servedBy?.node !== this.#node.cluster.id) return [];
    return Object.entries(seats).flatMap(([pubkey, id]) => (this.#occupied.has(id) ? [] : { id, huddle, pubkey }));
  }

  /** Frees seats whose sockets have closed, and ends huddles that nobody joined. A failure is retried in a second. */
  async #cleanUp(): Promise<void> {
    if (this.#isCleaningUp || this.#isClosed) return;
    const { store, timers, log } = this.#node;
    const isUnattended = ({ huddle }: HuddleStream): boolean =>
      !huddle.servedBy && !isWithin(timers.pickup, huddle.startedAt, store.now());
    const streams = store.directory.huddles();
    const vacated = streams.flatMap((stream) => this.#findVacatedSeats(stream));
    if (vacated.length === 0 && !streams.some(isUnattended)) return;
    this.#isCleaningUp = true;
    await this.#node.store
      .writeAsRelay((tx) => {
        for (const seat of vacated) freeSeat(tx, seat);
        for (const stream of tx.directory.huddles().filter(isUnattended)) endHuddle(tx, stream);
      })
      .catch((error) => log.warn({ err: error }, 'could not record who has left a huddle; trying again'));
    this.#isCleaningUp = false;
  }
}
