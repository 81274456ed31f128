// The owner's signed commands: each is checked, carried out once, and reported until the relay has heard.
import { messageOf } from '../protocol/errors.ts';
import { DETAIL_LENGTH, type InternalInput } from '../protocol/internal.ts';
import { COMMAND_LIFE, type Command, faultOfCommand } from './trust.ts';

type Done = InternalInput<'heartbeat'>['commandsDone'][number];

export interface CommandsParts {
  owner: string;
  relayTime(): number;
  carryOut(command: Command): Promise<void>;
  onChange(): void;
}

export class Commands {
  readonly #parts: CommandsParts;
  /** A command is remembered for as long as it could pass for fresh. */
  readonly #seen = new Map<string, { at: number; done: Promise<Done> }>();
  readonly #unheard = new Map<string, Done>();

  constructor(parts: CommandsParts) {
    this.#parts = parts;
  }

  obey(command: Command): void {
    const now = this.#parts.relayTime();
    for (const [id, { at }] of this.#seen) if (now - at > 2 * COMMAND_LIFE) this.#seen.delete(id);

    const { id } = command.event;
    const before = this.#seen.get(id);
    const seen = before ?? { at: now, done: this.#attempt(command, now) };
    this.#seen.set(id, seen);
    void seen.done.then((done) => {
      this.#unheard.set(id, done);
      if (!before) this.#parts.onChange();
    });
  }

  report(): Done[] {
    return [...this.#unheard.values()];
  }

  confirm(heard: Done[]): void {
    for (const { id } of heard) this.#unheard.delete(id);
  }

  async #attempt(command: Command, now: number): Promise<Done> {
    const { id } = command.event;
    const fault = faultOfCommand(this.#parts.owner, command, now);
    if (fault) return { id, error: `The host refused the command: ${fault}.` };
    try {
      await this.#parts.carryOut(command);
      return { id, error: null };
    } catch (error) {
      return { id, error: messageOf(error).slice(0, DETAIL_LENGTH) };
    }
  }
}
