// The ways to start a turn in an idle chat.
import { execa } from 'execa';
import type { HookOutput } from '../../home/chat-messages.ts';
import type { ChatRecord } from '../../home/chats.ts';
import { SECOND } from '../../protocol/time.ts';
import { SILENCE } from './harnesses.ts';
import { isAlive } from './processes.ts';

const QUEUE_TIMEOUT = 20 * SECOND;

export class Waker {
  /** Why it cannot be woken until it has ended another turn. */
  trouble: string | null = null;
  /** Claude's hook in the background, whose exit with code 2 starts a turn. */
  #waiter: { pid: number; end(output: HookOutput): void } | undefined;

  isReady({ harness }: ChatRecord): boolean {
    if (harness === 'codex') return this.trouble === null;
    return this.#waiter !== undefined && isAlive(this.#waiter.pid);
  }

  /** Every firing of the hook brings another waiter, so the one before is let go. */
  wait(pid: number): Promise<HookOutput> {
    this.dismiss();
    return new Promise((end) => {
      this.#waiter = { pid, end };
    });
  }

  dismiss(output = SILENCE): void {
    this.#waiter?.end(output);
    this.#waiter = undefined;
  }

  async wake({ harness, keys, env }: ChatRecord, text: string): Promise<void> {
    if (harness !== 'codex') return this.dismiss({ stdout: '', stderr: text, code: 2 });
    const args = ['queue', '--thread', keys.at(-1) ?? '', '--message', text];
    const options = { env, extendEnv: false, stdin: 'ignore', timeout: QUEUE_TIMEOUT, reject: false } as const;
    const { failed, stderr, originalMessage } = await execa('codex', args, options);
    if (failed) this.trouble = `\`codex queue\` failed: ${stderr || originalMessage || 'it gave no reason'}`;
  }
}
