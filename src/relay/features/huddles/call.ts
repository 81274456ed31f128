// One huddle's audio call.
import type { PeerView } from '../../../protocol/huddles.ts';
import type { AudioSocket } from './audio-socket.ts';
import type { Seat } from './changes.ts';

/** A seat, with the key that its socket signed in with. */
export type SignedSeat = Seat & { key: string };

export interface Peer {
  seat: SignedSeat;
  socket: AudioSocket;
  index: number;
  muted: boolean;
}

const peerView = ({ seat, index, muted }: Peer): PeerView => ({ pubkey: seat.key, peer_index: index, muted });

/** The peers in one call. Audio is forwarded unchanged, and is never decoded or stored. */
export class AudioCall {
  readonly peers = new Set<Peer>();
  readonly #version: number;

  constructor(version: number) {
    this.#version = version;
  }

  add(seat: SignedSeat, socket: AudioSocket): Peer {
    const taken = new Set([...this.peers].map(({ index }) => index));
    const peer = { seat, socket, index: 0, muted: false };
    while (taken.has(peer.index)) peer.index++;
    this.peers.add(peer);
    this.#announce('joined', peer);
    return peer;
  }

  remove(peer: Peer): void {
    if (this.peers.delete(peer)) this.#announce('left', peer);
  }

  mute(peer: Peer, muted: boolean): void {
    if (peer.muted === muted) return;
    peer.muted = muted;
    this.#announce('muted', peer);
  }

  forwardAudio(from: Peer, audio: Buffer): void {
    if (from.muted || !this.peers.has(from)) return;
    // Version 3 adds an epoch, to detect frames from a peer that has left. Here no frame follows `left`, so it is
    // always 0.
    const frame = Buffer.concat([Buffer.from(this.#version === 3 ? [from.index, 0] : [from.index]), audio]);
    for (const peer of this.peers) if (peer !== from) peer.socket.sendAudio(frame);
  }

  #announce(type: 'joined' | 'left' | 'muted', about: Peer): void {
    const frame = { type, ...peerView(about), peers: [...this.peers].map(peerView) };
    for (const { socket } of this.peers) socket.sendControl(frame);
  }
}
