// Collects the changes of every node's commits, and notices when another node's have not arrived.
import { SECOND } from '../../protocol/time.ts';
import type { UnitOfWork } from '../../store/unit-of-work.ts';
import { type Change, changesIn } from './changes.ts';

/** The changes of the commits that made these versions. */
export interface SharedChanges {
  versions: number[];
  changes: Change[];
}

interface ChangeFeedDeps {
  hasOtherNodes(): boolean;
  broadcast(shared: SharedChanges): void;
  onError(error: unknown): void;
}

/** A burst of commits shares one message to the other nodes. */
const SHARE_DELAY_MS = 10;
/** Changes that have not come by this long after their commit was seen count as lost. */
const LOST_AFTER_MS = 2 * SECOND;

/** Changes without repeats. */
class ChangeSet {
  readonly #changes = new Map<string, Change>();

  add(changes: Change[]): void {
    for (const change of changes) this.#changes.set(Object.values(change).join(), change);
  }

  take(): Change[] {
    const changes = [...this.#changes.values()];
    this.#changes.clear();
    return changes;
  }
}

/** It does nothing on a lone node that has no listener. */
export class ChangeFeed {
  readonly #deps: ChangeFeedDeps;
  readonly #collected = new ChangeSet();
  readonly #unshared = { versions: [] as number[], changes: new ChangeSet() };
  #listener: (() => void) | undefined;
  /** The changes of every version up to this one have arrived, and of those in `#arrivedEarly`. */
  #completeUpTo = 0;
  readonly #arrivedEarly = new Set<number>();
  #awaited = { version: 0, since: 0 };

  constructor(deps: ChangeFeedDeps) {
    this.#deps = deps;
  }

  /** Collects the changes after `version`, and calls `listener` whenever there are more to `take`. */
  start(version: number, listener: () => void): void {
    this.#listener = listener;
    this.#completeUpTo = version;
  }

  stop(): void {
    this.#listener = undefined;
    this.#collected.take();
    this.#arrivedEarly.clear();
  }

  take(): Change[] {
    return this.#collected.take();
  }

  handleCommit(version: number, data: UnitOfWork): void {
    const isShared = this.#deps.hasOtherNodes();
    if (!isShared && !this.#listener) return;
    const changes = this.#derive(data);
    this.receive({ versions: [version], changes });
    if (!isShared) return;
    if (this.#unshared.versions.push(version) === 1) setTimeout(() => this.#share(), SHARE_DELAY_MS).unref();
    this.#unshared.changes.add(changes);
  }

  receive({ versions, changes }: SharedChanges): void {
    if (!this.#listener) return;
    for (const version of versions) if (version > this.#completeUpTo) this.#arrivedEarly.add(version);
    while (this.#arrivedEarly.delete(this.#completeUpTo + 1)) this.#completeUpTo++;
    this.#collected.add(changes);
    this.#listener();
  }

  /** Call this regularly, with the newest version that this node has seen in the database. */
  checkForLoss(version: number): void {
    const now = performance.now();
    if (this.#awaited.version <= this.#completeUpTo) this.#awaited = { version, since: now };
    if (now - this.#awaited.since < LOST_AFTER_MS) return;
    this.#completeUpTo = Math.max(version, this.#completeUpTo);
    for (const early of this.#arrivedEarly) if (early <= version) this.#arrivedEarly.delete(early);
    this.receive({ versions: [], changes: [{ type: 'unknown' }] });
  }

  /** The write is already on disk, so a damaged record must not make it look failed. */
  #derive(data: UnitOfWork): Change[] {
    try {
      return [...changesIn(data)];
    } catch (error) {
      this.#deps.onError(error);
      return [{ type: 'unknown' }];
    }
  }

  #share(): void {
    const { versions, changes } = this.#unshared;
    this.#deps.broadcast({ versions: versions.splice(0), changes: changes.take() });
  }
}
