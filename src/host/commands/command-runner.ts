// Signed commands: each is checked, carried out once, and reported until the relay has heard.
import { messageOf } from '../../protocol/errors.ts';
import { DETAIL_LENGTH, type HostInput } from '../../protocol/host-operations.ts';
import type { Records } from '../core/records.ts';
import { COMMAND_LIFE, type Command, faultOfCommand } from '../trust/verify.ts';

type Done = HostInput<'heartbeat'>['commandsDone'][number];

export interface CommandsParts {
  owner: string;
  records: Pick<Records, 'commands'>;
  relayTime(): number;
  /** Resolves with the result, for a command that has one. */
  carryOut(command: Command): Promise<unknown>;
  onChange(): void;
}

export class Commands {
  readonly #parts: CommandsParts;
  /** A command is remembered for as long as it could pass for fresh. */
  readonly #seen = new Map<string, { at: number; done: Promise<Done> }>();
  /** Those that are being carried out are not forgotten, however long that takes. */
  readonly #unfinished = new Set<string>();
  readonly #unheard = new Map<string, Done>();

  constructor(parts: CommandsParts) {
    this.#parts = parts;
    const error = 'The host took the command up before it was restarted, and does not repeat it. Give it again.';
    for (const [id, at] of Object.entries(parts.records.commands.read() ?? {}))
      this.#seen.set(id, { at, done: Promise.resolve({ id, error }) });
  }

  obey(command: Command): void {
    const now = this.#parts.relayTime();
    for (const [id, { at }] of this.#seen)
      if (now - at > 2 * COMMAND_LIFE && !this.#unfinished.has(id)) this.#seen.delete(id);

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
    const { owner, records, carryOut } = this.#parts;
    const { id } = command.event;
    const fault = faultOfCommand(owner, command, now);
    if (fault) return { id, error: `The host refused the command: ${fault}.` };
    records.commands.write({ ...Object.fromEntries([...this.#seen].map(([it, { at }]) => [it, at])), [id]: now });
    this.#unfinished.add(id);
    try {
      const result = await carryOut(command);
      return { id, error: null, ...(typeof result === 'string' && { result }) };
    } catch (error) {
      return { id, error: messageOf(error).slice(0, DETAIL_LENGTH) };
    } finally {
      this.#unfinished.delete(id);
    }
  }
}
