import { setTimeout as sleep } from 'node:timers/promises';
import { isOutOfSpace } from '../../protocol/disk-space.ts';
import { SECOND } from '../../protocol/time.ts';
import type { RelayNode } from '../core/node.ts';

/** Anyone may ask, so the answer is one of these words and never an error's own. */
export type Unreadiness = 'closing' | 'disk_full' | 'database';

const PATIENCE = 2 * SECOND;
/** However often it is asked, there is one write at a time, and this long between two. */
const FRESH_FOR = SECOND;

/** Whether a node should be sent requests. Only a real commit shows that the database can be written. */
export class Readiness {
  readonly #node: RelayNode;
  #trial: Promise<Unreadiness | null> | undefined;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  async fault(): Promise<Unreadiness | null> {
    if (this.#node.isClosing) return 'closing';
    this.#trial ??= this.#try();
    return Promise.race([this.#trial, sleep<Unreadiness>(PATIENCE, 'database', { ref: false })]);
  }

  async #try(): Promise<Unreadiness | null> {
    const { store, log } = this.#node;
    try {
      await store.writeAsRelay(({ data }) => data.forceCommit());
      return null;
    } catch (err) {
      log.debug({ err }, 'the trial write failed');
      return isOutOfSpace(err) ? 'disk_full' : 'database';
    } finally {
      setTimeout(() => {
        this.#trial = undefined;
      }, FRESH_FOR).unref();
    }
  }
}
