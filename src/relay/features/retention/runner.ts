// Starts a run of retention when one is due, on one node at a time, and takes it forward.
import { isRunDue, pauseOf, RENEW_INTERVAL_MS, type Retention } from '../../../ledger/retention/setting.ts';
import type { PauseReason } from '../../../protocol/retention.ts';
import { describeDeleted, PAUSE_TEXT } from '../../../protocol/retention-text.ts';
import { isWithin } from '../../../protocol/time.ts';
import type { RelayNode } from '../../core/node.ts';
import { retentionOf } from '../../core/retention.ts';
import { RetentionRun } from './run.ts';

export class RetentionRunner {
  readonly #node: RelayNode;
  #run: RetentionRun | undefined;
  #hasFailed = false;
  #loggedPause: PauseReason | null = null;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /**
   * Resolves to true if there is more to do. After a failure it resolves only at the end of a whole run, or else a run
   * that always fails at the same place would seem to make progress.
   */
  async step(): Promise<boolean> {
    try {
      let hasMore = await this.#advance();
      while (hasMore && this.#hasFailed && !this.#node.isClosing) hasMore = await this.#advance();
      this.#hasFailed = false;
      return hasMore;
    } catch (error) {
      this.#hasFailed = true;
      throw error;
    }
  }

  /**
   * Resolves to true if there is more to give back. It goes on once retention is off, because an admin who cleans up
   * just once turns it off before the file has shrunk.
   */
  async giveSpaceBack(): Promise<boolean> {
    const { store } = this.#node;
    const hasEverBeenOn = (await store.readAsRelay(retentionOf)).checkedAt > 0;
    return hasEverBeenOn && store.queryAsRelay().space.shrink();
  }

  async #advance(): Promise<boolean> {
    const { store } = this.#node;
    const retention = await store.readAsRelay(retentionOf);
    const now = store.now();
    this.#logPause(pauseOf(retention, now));
    // A run that throws is dropped, because it cannot go on from there.
    const current = this.#run;
    this.#run = undefined;
    const run = current?.isValid(retention, now) ? current : this.#isDue(retention, now) && (await this.#begin());
    if (!run) return false;
    if (run === current && !isWithin(RENEW_INTERVAL_MS, retention.checkedAt, now)) await this.#record(run, 'running');
    if (await run.step()) this.#run = run;
    else await this.#finish(run);
    return this.#run !== undefined;
  }

  #isDue(retention: Retention, now: number): boolean {
    return isRunDue(retention, now, { mayRunElsewhere: this.#node.cluster.hasOtherNodes && !this.#hasFailed });
  }

  #begin(): Promise<RetentionRun | false> {
    return this.#node.store.writeAsRelay((tx) => {
      const retention = retentionOf(tx);
      if (!this.#isDue(retention, tx.now)) return false;
      // A run that takes over from one that has died finishes its threads.
      const deleting = retention.state === 'running' ? (retention.deleting ?? []) : [];
      tx.data.retention.put({ ...retention, state: 'running', checkedAt: tx.now, deleting });
      return new RetentionRun(this.#node, retention.days, tx.now);
    });
  }

  async #finish(run: RetentionRun): Promise<void> {
    await this.#record(run, 'done');
    const { deleted } = run;
    if (describeDeleted(deleted).length > 0) this.#node.log.info({ deleted }, 'retention has deleted what was old');
  }

  #record(run: RetentionRun, state: 'running' | 'done'): Promise<void> {
    return this.#node.store.writeAsRelay((tx) => {
      const retention = retentionOf(tx);
      const lastRun = state === 'done' ? { at: tx.now, deleted: run.deleted } : retention.lastRun;
      if (run.isValid(retention, tx.now)) tx.data.retention.put({ ...retention, state, checkedAt: tx.now, lastRun });
    });
  }

  #logPause(pause: PauseReason | null): void {
    if (pause && pause !== this.#loggedPause)
      this.#node.log.warn(`${PAUSE_TEXT[pause]} Run \`wilco retention resume\`.`);
    this.#loggedPause = pause;
  }
}
