// Reports what running turns are doing, for people who are watching them. Nothing else depends on these reports.
import type { Logger } from 'pino';
import { messageOf } from '../../protocol/errors.ts';
import type { ActivityReport } from '../../protocol/host-operations.ts';
import { turnKey } from '../../protocol/message-tags.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, sleep } from '../core/clock.ts';

export interface ActivityDeps {
  turns(): ActivityReport[];
  send(turns: ActivityReport[]): Promise<unknown>;
  clock: Clock;
  log: Pick<Logger, 'debug'>;
}

const REPORT_INTERVAL_MS = SECOND / 2;
/** An unchanged turn is reported again after this long, for people who have just started watching. */
const RESEND_AFTER_MS = 3 * SECOND;

/** Sends all turns in one request at a time, however fast their runtimes write. */
export async function reportActivity({ turns, send, clock, log }: ActivityDeps, signal: AbortSignal): Promise<void> {
  let sent = new Map<string, { snapshot: string; at: number }>();
  while (!signal.aborted) {
    const [previous, due] = [sent, [] as ActivityReport[]];
    sent = new Map();
    for (const turn of turns()) {
      const [last, snapshot] = [previous.get(turnKey(turn)), JSON.stringify([turn.tool, turn.draft])];
      const isUpToDate = last?.snapshot === snapshot && clock.now() - last.at < RESEND_AFTER_MS;
      sent.set(turnKey(turn), isUpToDate ? last : { snapshot, at: clock.now() });
      if (!isUpToDate) due.push(turn);
    }
    // Logged only at debug level, because the heartbeat hits the same error and reports it.
    if (due.length > 0) await send(due).catch((error) => log.debug(`Cannot send live activity: ${messageOf(error)}`));
    await sleep(clock, REPORT_INTERVAL_MS, signal);
  }
}
