// The relay sends every push but one: that it is down itself.
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Transport } from '../../client/transport.ts';
import type { Home } from '../../home/home.ts';
import { send } from '../../notify/send.ts';
import { messageOf } from '../../protocol/errors.ts';
import { API_PATH } from '../../protocol/http.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { Push, Target } from '../../protocol/notifiers.ts';
import { formatSpan, type Timers } from '../../protocol/time.ts';

/** A failed call is repeated at every so many looks. */
const LOOKS_PER_TRY = 6;

/** Calls those that it can, and gives back the others. */
async function callAll(targets: Target[], push: Push, log: (line: string) => void): Promise<Target[]> {
  const results = await Promise.allSettled(targets.map((target) => send(target, push)));
  return targets.filter(({ kind }, index) => {
    const result = results[index];
    const failure = result?.status === 'rejected' ? messageOf(result.reason) : null;
    log(failure ? `Cannot tell the ${kind} notifier: ${failure}` : `Told the ${kind} notifier that the relay is down.`);
    return failure !== null;
  });
}

/**
 * Keeps asking the relay for the owner's notifiers, and calls the last that it got once it has had no answer for
 * `escalate`. A question that needs the database also notices a relay that lives but has lost that.
 */
export async function watchRelay(home: Home, url: string, timers: Timers, log: (line: string) => void): Promise<void> {
  const key = home.findKey('identity');
  if (!key) return log("The owner's key is not in this home, so nobody is told if the relay stays down.");
  const transport = new Transport({ url: home.workspace().url, key });
  const pause = timers.lease / 3;
  let targets: Target[] = [];
  let outage: { id: string; looks: number; untold: Target[] } | undefined;
  for (let rest: Promise<void> | undefined; ; await rest) {
    rest = sleep(pause, undefined, { ref: false });
    try {
      const known = targets.length;
      targets = await transport.post(`${API_PATH}/notifiers.export`, () => ({}), { timeoutMs: pause });
      if (targets.length !== known) log(`Notifiers to call if the relay stays down: ${targets.length}.`);
      outage = undefined;
    } catch (error) {
      outage ??= { id: randomHex(12), looks: 0, untold: targets };
      // Counted in looks, not by a clock, so time in which the machine slept counts for nothing.
      const overdue = ++outage.looks - Math.ceil(timers.escalate / pause);
      if (overdue < 1 || overdue % LOOKS_PER_TRY !== 1 || outage.untold.length === 0) continue;
      log(`The relay stays down: ${messageOf(error)}`);
      const line = `The relay on ${hostname()} has been down for over ${formatSpan(timers.escalate)}, so no message gets through. Run \`wilco doctor\` there.`;
      const push: Push = { id: outage.id, type: 'relay_down', line, link: url, count: 1, text: null };
      outage.untold = await callAll(outage.untold, push, log);
    }
  }
}
