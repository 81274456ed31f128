import { focusManager, QueryObserver } from '@tanstack/react-query';
import { expect, onTestFinished, test } from 'vitest';
import { Kind } from '../../src/protocol/kinds.ts';
import { createQueryClient } from '../../src/web/workspace/queries.ts';
import { until } from '../support/until.ts';

test('a hidden tab refreshes only the queries that it needs for notifications, and catches up when shown', async () => {
  const listeners = [];
  const client = createQueryClient({ listen: (listener) => void listeners.push(listener) });
  client.mount();
  onTestFinished(() => client.unmount());
  const fetches = { agents: 0, needs: 0 };
  for (const name of Object.keys(fetches)) {
    const meta = { refreshOn: [Kind.statusHint], inBackground: name === 'needs' };
    const observer = new QueryObserver(client, { queryKey: [name], queryFn: () => ++fetches[name], meta });
    onTestFinished(observer.subscribe(() => undefined));
  }
  await until('both have loaded', () => client.isFetching() === 0);

  focusManager.setFocused(false);
  for (const { onEvent } of listeners) onEvent({ kind: Kind.statusHint }, null);
  await until('needs is fetched again', () => fetches.needs === 2);
  expect(fetches.agents).toBe(1);

  focusManager.setFocused(true);
  await until('agents is fetched again', () => fetches.agents === 2);
});
