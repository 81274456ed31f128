// Tells the relay what running turns are doing, for those who watch them. Nothing depends on it.
import type { Logger } from 'pino';
import { messageOf } from '../../protocol/errors.ts';
import type { ActivityReport } from '../../protocol/host-operations.ts';
import { turnKey } from '../../protocol/message-tags.ts';
import { SECOND } from '../../protocol/time.ts';
import { type Clock, sleep } from '../core/clock.ts';

export interface ActivityParts {
  turns(): ActivityReport[];
  send(turns: ActivityReport[]): Promise<unknown>;
  clock: Clock;
  log: Pick<Logger, 'debug'>;
}

const PAUSE = SECOND / 2;
/** A turn with no news is told of again, for those who have only just begun to watch. */
const REPEAT = 3 * SECOND;

/** One request at a time carries all turns, however fast their runtimes write. */
export async function reportActivity({ turns, send, clock, log }: ActivityParts, signal: AbortSignal): Promise<void> {
  let told = new Map<string, { news: string; at: number }>();
  while (!signal.aborted) {
    const [before, due] = [told, [] as ActivityReport[]];
    told = new Map();
    for (const turn of turns()) {
      const [last, news] = [before.get(turnKey(turn)), JSON.stringify([turn.tool, turn.draft])];
      const isKnown = last?.news === news && clock.now() - last.at < REPEAT;
      told.set(turnKey(turn), isKnown ? last : { news, at: clock.now() });
      if (!isKnown) due.push(turn);
    }
    // The heartbeat meets the same trouble, and reports it.
    if (due.length > 0) await send(due).catch((error) => log.debug(`Live activity was lost: ${messageOf(error)}`));
    await sleep(clock, PAUSE, signal);
  }
}
