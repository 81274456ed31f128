// Verifies each signed command, runs it once, and reports its result until the relay confirms it.
import type { OwnerKeys } from '../../home/pairing.ts';
import { isOutOfSpace } from '../../protocol/disk-space.ts';
import { messageOf } from '../../protocol/errors.ts';
import { type HostInput, MAX_DETAIL_LENGTH } from '../../protocol/host-operations.ts';
import type { Records } from '../core/records.ts';
import { type Command, findProblemWithCommand, MAX_COMMAND_AGE_MS } from '../trust/verify.ts';

type CommandResult = HostInput<'heartbeat'>['commandsDone'][number];

export interface CommandRunnerDeps {
  ownerKeys(): OwnerKeys;
  records: Pick<Records, 'commands'>;
  relayTime(): number;
  /** Resolves with the command's result, if it has one. */
  runCommand(command: Command): Promise<unknown>;
  onChange(): void;
}

const explainFailure = (error: unknown): string =>
  isOutOfSpace(error)
    ? `The host's disk is full. Free some space there, and run the command again. (${messageOf(error)})`
    : messageOf(error);

export class CommandRunner {
  readonly #deps: CommandRunnerDeps;
  /** A command is remembered for as long as a replay of it could pass the age check. */
  readonly #seen = new Map<string, { at: number; done: Promise<CommandResult> }>();
  /** Commands that are still running stay in `#seen`, however long they take. */
  readonly #running = new Set<string>();
  readonly #unconfirmed = new Map<string, CommandResult>();

  constructor(deps: CommandRunnerDeps) {
    this.#deps = deps;
    const error = 'The host restarted after it received the command, and will not repeat it. Run the command again.';
    for (const [id, at] of Object.entries(deps.records.commands.read() ?? {}))
      this.#seen.set(id, { at, done: Promise.resolve({ id, error }) });
  }

  handle(command: Command): void {
    const now = this.#deps.relayTime();
    for (const [id, { at }] of this.#seen)
      if (now - at > 2 * MAX_COMMAND_AGE_MS && !this.#running.has(id)) this.#seen.delete(id);

    const { id } = command.event;
    const previous = this.#seen.get(id);
    const seen = previous ?? { at: now, done: this.#verifyAndRun(command, now) };
    this.#seen.set(id, seen);
    void seen.done.then((done) => {
      this.#unconfirmed.set(id, done);
      if (!previous) this.#deps.onChange();
    });
  }

  report(): CommandResult[] {
    return [...this.#unconfirmed.values()];
  }

  confirm(confirmed: CommandResult[]): void {
    for (const { id } of confirmed) this.#unconfirmed.delete(id);
  }

  async #verifyAndRun(command: Command, now: number): Promise<CommandResult> {
    const { ownerKeys, records, runCommand } = this.#deps;
    const { id } = command.event;
    const problem = findProblemWithCommand(ownerKeys(), command, now);
    if (problem) return { id, error: `The host refused the command: ${problem}.` };
    records.commands.write({ ...Object.fromEntries([...this.#seen].map(([it, { at }]) => [it, at])), [id]: now });
    this.#running.add(id);
    try {
      const result = await runCommand(command);
      return { id, error: null, ...(typeof result === 'string' && { result }) };
    } catch (error) {
      return { id, error: explainFailure(error).slice(0, MAX_DETAIL_LENGTH) };
    } finally {
      this.#running.delete(id);
    }
  }
}
