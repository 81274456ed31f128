// Starts a turn in an idle chat.
import { execa } from 'execa';
import type { HookOutput } from '../../home/chat-messages.ts';
import type { ChatRecord } from '../../home/chats.ts';
import { SECOND } from '../../protocol/time.ts';
import { NO_OUTPUT } from './harnesses.ts';
import { isAlive } from './processes.ts';

const QUEUE_TIMEOUT_MS = 20 * SECOND;

export class Waker {
  /** Why the chat cannot be woken. Cleared when it ends another turn. */
  problem: string | null = null;
  /** Claude's background hook. When it exits with code 2, Claude starts a turn. */
  #waiter: { pid: number; end(output: HookOutput): void } | undefined;

  isReady({ harness }: ChatRecord): boolean {
    if (harness === 'codex') return this.problem === null;
    return this.#waiter !== undefined && isAlive(this.#waiter.pid);
  }

  /** Each run of the hook creates a new waiter, so the previous waiter is released. */
  wait(pid: number): Promise<HookOutput> {
    this.releaseWaiter();
    return new Promise((end) => {
      this.#waiter = { pid, end };
    });
  }

  releaseWaiter(output = NO_OUTPUT): void {
    this.#waiter?.end(output);
    this.#waiter = undefined;
  }

  async wake({ harness, keys, env }: ChatRecord, text: string): Promise<void> {
    if (harness !== 'codex') return this.releaseWaiter({ stdout: '', stderr: text, code: 2 });
    const thread = keys.at(-1);
    if (thread === undefined) {
      this.problem = 'The chat has no Codex conversation to wake';
      return;
    }
    const args = ['queue', '--thread', thread, '--message', text];
    const options = { env, extendEnv: false, stdin: 'ignore', timeout: QUEUE_TIMEOUT_MS, reject: false } as const;
    const { failed, stderr, originalMessage } = await execa('codex', args, options);
    if (failed) this.problem = `\`codex queue\` failed: ${stderr || originalMessage || 'it gave no reason'}`;
  }
}
