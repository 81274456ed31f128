// The requests of one attempt that wait for the owner.
import type { Decision } from '../../protocol/control.ts';
import { digest } from '../../protocol/event.ts';
import { COMMAND_LENGTH, type TurnReport } from '../../protocol/host-operations.ts';
import { randomHex } from '../../protocol/keys.ts';

/** As many as a heartbeat takes. */
const MOST = 20;

export type Verdict = 'approved' | 'denied' | 'denied, as nobody decided in time' | 'denied, as it cannot be shown';

export class Approvals {
  readonly #waiting = new Map<string, { command: string; settle(verdict: Verdict): void }>();
  /** A model that insists does not get to ask the owner twice. */
  readonly #denied = new Set<string>();

  report(): TurnReport['approvals'] {
    return [...this.#waiting].map(([id, { command }]) => ({ id, command }));
  }

  async ask(command: string): Promise<Verdict> {
    if (this.#denied.has(command)) return 'denied';
    if (command.length > COMMAND_LENGTH || this.#waiting.size >= MOST) return 'denied, as it cannot be shown';
    return new Promise((settle) => this.#waiting.set(randomHex(32), { command, settle }));
  }

  /** The command that a decision is about, if it waits here and is what the owner was shown. */
  commandOf({ request, shown }: Decision): string | undefined {
    const command = this.#waiting.get(request)?.command;
    return command !== undefined && digest(command) === shown ? command : undefined;
  }

  settle(id: string, verdict: Verdict): void {
    const request = this.#waiting.get(id);
    if (!request) return;
    this.#waiting.delete(id);
    if (verdict !== 'approved') this.#denied.add(request.command);
    request.settle(verdict);
  }

  denyAll(): void {
    for (const id of this.#waiting.keys()) this.settle(id, 'denied');
  }
}
