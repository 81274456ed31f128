// The relay sends all pushes except "the relay is down", which the keeper sends from here.
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Transport } from '../../client/transport.ts';
import type { Home } from '../../home/home.ts';
import { findIntactKey } from '../../home/identity.ts';
import { readRelaySecret } from '../../home/relay-secret.ts';
import { sendPush } from '../../notify/send.ts';
import { messageOf } from '../../protocol/errors.ts';
import { API_PATH } from '../../protocol/http.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { NotifierTarget, Push } from '../../protocol/notifiers.ts';
import { formatSpan, type Timers } from '../../protocol/time.ts';

/** A failed push is retried once in this many polls. */
const POLLS_PER_RETRY = 6;

/** Sends the push to every notifier. Returns the notifiers that failed. */
async function notifyAll(
  targets: NotifierTarget[],
  push: Push,
  log: (line: string) => void,
): Promise<NotifierTarget[]> {
  const results = await Promise.allSettled(targets.map((target) => sendPush(target, push)));
  return targets.filter(({ kind }, index) => {
    const result = results[index];
    const failure = result?.status === 'rejected' ? messageOf(result.reason) : null;
    log(
      failure
        ? `Cannot send to the ${kind} notifier: ${failure}`
        : `Sent a "relay is down" push to the ${kind} notifier.`,
    );
    return failure !== null;
  });
}

/**
 * Polls the relay for the notifiers of the workspace's owner and of this home's person. Once the relay has not answered
 * for `escalate`, sends a push to the last list received. The poll needs the database, so it also detects a running
 * relay that has lost its database.
 */
export async function watchRelay(home: Home, url: string, timers: Timers, log: (line: string) => void): Promise<void> {
  const credentials = { url: home.workspace().url, key: home.key('relay') };
  const pollMs = timers.lease / 3;
  let targets: NotifierTarget[] = [];
  let outage: { id: string; polls: number; unnotified: NotifierTarget[] } | undefined;
  for (let nextPoll: Promise<void> | undefined; ; await nextPoll) {
    nextPoll = sleep(pollMs, undefined, { ref: false });
    try {
      const previousCount = targets.length;
      // Read each time, since someone may log in here. The relay takes any key that the person has had.
      const operator = findIntactKey(home)?.pubkey;
      const secret = readRelaySecret(home) ?? '';
      // A transport that is reused asks for a token, which only members can get.
      const transport = new Transport(credentials);
      targets = await transport.post(`${API_PATH}/notifiers.forOutage`, () => ({ operator, secret }), {
        timeoutMs: pollMs,
      });
      if (targets.length !== previousCount) log(`Notifiers to call if the relay stays down: ${targets.length}.`);
      outage = undefined;
    } catch (error) {
      outage ??= { id: randomHex(12), polls: 0, unnotified: targets };
      // Count polls instead of clock time, so that time while the machine was asleep does not count.
      const overdue = ++outage.polls - Math.ceil(timers.escalate / pollMs);
      if (overdue < 1 || overdue % POLLS_PER_RETRY !== 1 || outage.unnotified.length === 0) continue;
      log(`The relay is still down: ${messageOf(error)}`);
      const line = `The relay on ${hostname()} has been down for over ${formatSpan(timers.escalate)}, so no messages can be sent. Run \`wilco doctor\` on that machine.`;
      const push: Push = { id: outage.id, type: 'relay_down', line, link: url, count: 1, text: null };
      outage.unnotified = await notifyAll(outage.unnotified, push, log);
    }
  }
}
