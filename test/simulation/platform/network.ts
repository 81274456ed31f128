// The simulated network between the relay and its clients.
import type { EventEmitter } from 'node:events';
import { isEphemeral } from '../../../src/protocol/kinds.ts';
import type { SeededRandom } from './random.ts';
import type { Process, Timeline } from './timeline.ts';

export const MAX_DELAY_MS = 1200;

interface Observer {
  note(what: string, detail: string): void;
  /** Gets each refusal as it leaves the relay. */
  recordRefusal(body: string): void;
}

export class Network {
  readonly timeline: Timeline;
  readonly random: SeededRandom;
  readonly observer: Observer;
  /** The relay, while it has its port. */
  listener: { process: Process; server: EventEmitter } | undefined;
  /** The names of the processes that cannot reach the relay. */
  readonly partitioned = new Set<string>();
  /** When a request from each process last reached the relay. */
  readonly lastRequestAt = new Map<string, number>();
  /** The share of messages that each kind of network fault affects. */
  faultRate = 0;
  /** The share of ephemeral events that never arrive. */
  hintLoss = 0;

  constructor(timeline: Timeline, random: SeededRandom, observer: Observer) {
    this.timeline = timeline;
    this.random = random;
    this.observer = observer;
  }

  /** The relay, if a client can reach it now. */
  reach(client: Process) {
    return this.listener?.process.isDead || this.partitioned.has(client.name) ? undefined : this.listener;
  }

  /** Decides at random whether this fault affects this message. */
  rollFault(what: string, message: string, share = this.faultRate) {
    const isAffected = this.random.chance(share);
    if (isAffected) this.observer.note(what, message);
    return isAffected;
  }

  /** Whether a frame is a hint that is lost. */
  drops(frame: string, socket: string) {
    const [type, , event] = JSON.parse(frame);
    return type === 'EVENT' && isEphemeral(event.kind) && this.rollFault('hint lost', socket, this.hintLoss);
  }

  /** How long a message takes. A delayed message is overtaken by later ones. */
  latency(message: string) {
    return this.rollFault('delayed', message) ? this.random.between(50, MAX_DELAY_MS) : this.random.between(1, 10);
  }
}
