import { expect, test } from 'vitest';
import { until } from '../support/until.ts';
import { startWorkspace } from '../support/workspace.ts';
import { startHostBehindProxy } from './proxy.ts';

test('`status` says why the relay refuses a host that is running, for as long as it does', async () => {
  const { ada } = await startWorkspace({ run: 'relay' });
  let upgraded = false;
  const body = JSON.stringify({ error: 'user_error', message: 'Upgrade the host.', retryable: false });
  await startHostBehindProxy(ada, ({ path }, pass) =>
    upgraded && path.endsWith('/heartbeat') ? { status: 400, body } : pass(),
  );
  const warnings = async () => (await ada.wilco('status')).warnings.join();

  upgraded = true;
  expect(await until('it warns', warnings, (text) => text.includes('Upgrade'))).toContain('its agents are offline');
  upgraded = false;
  await until('it stops warning', warnings, (text) => text === '');
});
