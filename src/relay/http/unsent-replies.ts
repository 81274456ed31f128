// Limits the memory that a caller can take by asking for large replies and not reading them.
import type { Context } from 'hono';
import { Refusal } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Env } from './request.ts';

/** A smaller reply is never refused. The reply to a write is smaller, and must not be lost. */
const LARGE_BYTES = limits.frameBytes;

export class UnsentReplies {
  readonly #bytesByCaller = new Map<string, number>();

  /** A JSON reply, which counts against its caller until it is sent or its connection closes. */
  json(context: Context<Env>, caller: string, value: unknown): Response {
    const body = JSON.stringify(value);
    const { outgoing } = context.env;
    const bytes = Buffer.byteLength(body);
    if (bytes >= LARGE_BYTES && !outgoing.destroyed) {
      if ((this.#bytesByCaller.get(caller) ?? 0) >= limits.unsentReplyBytes) {
        const problem = `${limits.unsentReplyBytes} bytes of replies are waiting for you; retry in 1s`;
        throw new Refusal('rate-limited', problem, 'Read those first.', { retryInMs: SECOND });
      }
      this.#add(caller, bytes);
      outgoing.once('close', () => this.#add(caller, -bytes));
    }
    return context.body(body, 200, { 'content-type': 'application/json' });
  }

  #add(caller: string, bytes: number): void {
    const total = (this.#bytesByCaller.get(caller) ?? 0) + bytes;
    if (total > 0) this.#bytesByCaller.set(caller, total);
    else this.#bytesByCaller.delete(caller);
  }
}
