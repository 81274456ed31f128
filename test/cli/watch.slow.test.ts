import { expect, test } from 'vitest';
import { escapeControlCharacters } from '../../src/protocol/control.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';

test('`agents status --watch` prints each change, through a restart of the relay, and `stop --all` stops only your own agents', async () => {
  const { ada, relay, addPerson, addOutsideAgent } = await startWorkspace({ env: LONG_LEASE });
  await ada.wilco('agents', 'add', 'slow', '--exec', 'while [ ! -e go ]; do sleep 0.05; done; echo done');
  await addOutsideAgent('rival', { owner: await addPerson('bo') });
  const watcher = ada.spawn(['agents', 'status', 'slow', '--watch', '--json']);
  const untilStatus = (status: string) =>
    until(
      `it shows ${status}`,
      () => JSON.parse(watcher.stdout.trimEnd().split('\n').at(-1) ?? ''),
      (agent) => agent.status === status,
    );

  await untilStatus('asleep');
  await ada.client.send('general', '@slow go');
  expect(await untilStatus('working')).toMatchObject({ progressAt: expect.any(Number), hosts: [{ online: true }] });
  await relay.stop();
  await relay.start();
  expect(await ada.wilco('agents', 'stop', '--all')).toMatchObject([{ name: 'slow', status: 'stopped' }]);
  await untilStatus('stopped');
});

test('a command that waits for approval cannot hide a part of itself from the terminal', () => {
  expect(escapeControlCharacters('rm -r ~ #\rnpm test\x1b[K\u202e\nls')).toBe(
    'rm -r ~ #\\u{d}npm test\\u{1b}[K\\u{202e}\nls',
  );
});
