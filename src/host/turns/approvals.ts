// One attempt's approval requests that are waiting for the owner.
import type { Decision } from '../../protocol/control.ts';
import { digest } from '../../protocol/event.ts';
import { MAX_COMMAND_LENGTH, type TurnReport } from '../../protocol/host-operations.ts';
import { randomHex } from '../../protocol/keys.ts';

/** The most that fit in a heartbeat. */
const MAX_PENDING = 20;

export type Verdict = 'approved' | 'denied' | 'denied, as nobody decided in time' | 'denied, as it cannot be shown';

export class Approvals {
  readonly #pending = new Map<string, { command: string; resolve(verdict: Verdict): void }>();
  /** A denied command stays denied, so a model cannot ask the owner twice. */
  readonly #denied = new Set<string>();

  report(): TurnReport['approvals'] {
    return [...this.#pending].map(([id, { command }]) => ({ id, command }));
  }

  async ask(command: string): Promise<Verdict> {
    if (this.#denied.has(command)) return 'denied';
    if (command.length > MAX_COMMAND_LENGTH || this.#pending.size >= MAX_PENDING)
      return 'denied, as it cannot be shown';
    return new Promise((resolve) => this.#pending.set(randomHex(32), { command, resolve }));
  }

  /** The command that a decision is about, if it is pending here and matches what the owner was shown. */
  findCommand({ request, shown }: Decision): string | undefined {
    const command = this.#pending.get(request)?.command;
    return command !== undefined && digest(command) === shown ? command : undefined;
  }

  decide(id: string, verdict: Verdict): void {
    const request = this.#pending.get(id);
    if (!request) return;
    this.#pending.delete(id);
    if (verdict !== 'approved') this.#denied.add(request.command);
    request.resolve(verdict);
  }

  denyAll(): void {
    for (const id of this.#pending.keys()) this.decide(id, 'denied');
  }
}
