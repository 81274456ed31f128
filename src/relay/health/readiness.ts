// The check behind `GET /ready`.
import { setTimeout as sleep } from 'node:timers/promises';
import { isOutOfSpace } from '../../protocol/disk-space.ts';
import { SECOND } from '../../protocol/time.ts';
import type { RelayNode } from '../core/node.ts';

/** Anyone can call `/ready`, so the reason is one of these codes and never an error's text. */
export type NotReadyReason = 'closing' | 'disk_full' | 'database' | 'stalled';

/**
 * Without these a node breaks its promises. A bad item never stalls a loop, and the other loops do not count: what
 * stalls them is likely to be in the database, and a load balancer would then take out every node.
 */
const ESSENTIAL_LOOPS = ['deadlines', 'feed'];
const TIMEOUT_MS = 2 * SECOND;
/** However often `/ready` is called, only one test write runs at a time, with this long between two. */
const CACHE_MS = SECOND;

/** Whether a node should be sent requests. Only a real commit shows that the database can be written. */
export class Readiness {
  readonly #node: RelayNode;
  #testWrite: Promise<NotReadyReason | null> | undefined;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  async findProblem(): Promise<NotReadyReason | null> {
    if (this.#node.isClosing) return 'closing';
    this.#testWrite ??= this.#tryWrite();
    const problem = await Promise.race([
      this.#testWrite,
      sleep<NotReadyReason>(TIMEOUT_MS, 'database', { ref: false }),
    ]);
    return problem ?? (this.#node.loops.stalled().some((name) => ESSENTIAL_LOOPS.includes(name)) ? 'stalled' : null);
  }

  async #tryWrite(): Promise<NotReadyReason | null> {
    const { store, log } = this.#node;
    try {
      await store.writeAsRelay(({ data }) => data.forceCommit());
      return null;
    } catch (err) {
      log.debug({ err }, 'the test write for /ready failed');
      return isOutOfSpace(err) ? 'disk_full' : 'database';
    } finally {
      setTimeout(() => {
        this.#testWrite = undefined;
      }, CACHE_MS).unref();
    }
  }
}
