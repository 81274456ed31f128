import type { Engine } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';

/** ada, and her agent scout on a host that has sent a heartbeat. */
export async function setUpScout(engine: Engine, timers = {}) {
  const relay = await relayOn(engine, { timers });
  const host = await createManualHost(relay);
  const scout = await host.place('scout', { respondTo: 'anyone' });
  await host.beat();
  const ada = relay.ada.wilco;
  const statusOf = async ({ id }: { id: string }) =>
    (await ada.call('deliveries', { id })).deliveries
      .map(({ state, reason }) => (reason ? `${state}: ${reason}` : state))
      .join();
  const thread = async ({ id }: { id: string }) =>
    (await ada.call('messages.list', { channel: 'general', thread: id })).messages;
  const notices = async (sent: { id: string }) => (await thread(sent)).flatMap(({ notice }) => notice ?? []);
  return { relay, host, scout, ada, statusOf, thread, notices };
}
