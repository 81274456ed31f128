import { expect, test } from 'vitest';
import { readHostError } from '../../src/home/host-error.ts';
import { addGated } from '../cli/agents.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { startHostBehindProxy } from './proxy.ts';

const refusalOf = (status: number, error: string, message: string, reason?: string) => ({
  status,
  body: JSON.stringify({ error, message, retryable: false, reason }),
});

test('a refusal that may pass ends no turn, and `status` shows it for as long as it lasts', async () => {
  const { ada } = await startWorkspace({ run: 'relay', env: LONG_LEASE });
  let refusal: ReturnType<typeof refusalOf> | undefined;
  await startHostBehindProxy(ada, ({ path }, pass) => (refusal && path.endsWith('/heartbeat') ? refusal : pass()));
  const warnings = async () => (await ada.wilco('status')).warnings.join();
  const release = await addGated(ada, 'slow');
  const { id } = await ada.client.send('general', '@slow go');
  await untilDelivery(ada.client, id, { state: 'working' });

  for (const [reply, shown] of [
    [{ status: 403, body: '<h1>Forbidden</h1>' }, 'HTTP 403'],
    [refusalOf(403, 'auth_error', 'not a relay member', 'not_a_member'), 'older backup'],
    [refusalOf(403, 'auth_error', 'Its owner has unpaired this host.'), 'unpaired'],
    [refusalOf(400, 'user_error', 'Upgrade the host.'), 'Upgrade'],
  ] as const) {
    refusal = reply;
    // A message makes the host send a heartbeat at once.
    await ada.client.send('general', '@slow more');
    await until(`the host records ${shown}`, () => readHostError(ada.home)?.includes(shown));
  }
  expect(await warnings()).toMatch(/its agents are offline.*Upgrade/);
  refusal = undefined;
  await until('it stops warning', warnings, (text) => text === '');
  release();
  await untilDelivery(ada.client, id, { state: 'answered' });
  expect(ada.host.process?.stderr).not.toContain('"ending":"released"');
});
