// What lies between the relay and everyone else.
import type { EventEmitter } from 'node:events';
import { isEphemeral } from '../../../src/protocol/kinds.ts';
import type { Dice } from './dice.ts';
import type { Process, Timeline } from './timeline.ts';

export const LONGEST_DELAY = 1200;

interface Observer {
  note(what: string, detail: string): void;
  /** Gets each refusal as it leaves the relay. */
  overhear(body: string): void;
}

export class Network {
  readonly timeline: Timeline;
  readonly dice: Dice;
  readonly observer: Observer;
  /** The relay, while it has its port. */
  listener: { process: Process; server: EventEmitter } | undefined;
  /** The names of the processes that cannot reach it. */
  readonly partitioned = new Set<string>();
  /** When a request from each last reached it. */
  readonly heardAt = new Map<string, number>();
  /** The share of messages that meets each kind of trouble. */
  trouble = 0;
  /** The share of ephemeral events that never arrive. */
  hintLoss = 0;

  constructor(timeline: Timeline, dice: Dice, observer: Observer) {
    this.timeline = timeline;
    this.dice = dice;
    this.observer = observer;
  }

  /** The relay, if a client can reach it now. */
  reach(client: Process) {
    return this.listener?.process.isDead || this.partitioned.has(client.name) ? undefined : this.listener;
  }

  /** Whether this message meets this trouble. */
  strikes(what: string, message: string, share = this.trouble) {
    const does = this.dice.chance(share);
    if (does) this.observer.note(what, message);
    return does;
  }

  /** Whether a frame is a hint that is lost. */
  drops(frame: string, socket: string) {
    const [type, , event] = JSON.parse(frame);
    return type === 'EVENT' && isEphemeral(event.kind) && this.strikes('hint lost', socket, this.hintLoss);
  }

  /** How long a message takes. One that is delayed is overtaken by later ones. */
  latency(message: string) {
    return this.strikes('delayed', message) ? this.dice.between(50, LONGEST_DELAY) : this.dice.between(1, 10);
  }
}
