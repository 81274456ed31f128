import { focusManager, QueryObserver } from '@tanstack/react-query';
import { expect, onTestFinished, test } from 'vitest';
import { createQueryClient } from '../../src/web/workspace/queries.ts';
import { until } from '../support/until.ts';

async function observe(queries) {
  const listeners = [];
  const client = createQueryClient({ listen: (listener) => void listeners.push(listener) });
  client.mount();
  onTestFinished(() => client.unmount());
  const fetches: Record<string, number> = {};
  for (const [name, refreshOn] of Object.entries(queries)) {
    const queryFn = () => (fetches[name] = (fetches[name] ?? 0) + 1);
    const observer = new QueryObserver(client, { queryKey: [name], queryFn, meta: { refreshOn } as never });
    onTestFinished(observer.subscribe(() => undefined));
  }
  await until('all have loaded', () => client.isFetching() === 0);
  return { fetches, listener: listeners[0] };
}

test('an update refetches only what it names, and a reconnection refetches nothing', async () => {
  const { fetches, listener } = await observe({
    list: ['task'],
    a: [['task', 'a']],
    b: [['task', 'b']],
    hosts: ['hosts'],
  });
  listener.onResume({ restored: false });
  listener.onUpdate({ changed: { task: ['a'] } });
  await until('the task is fetched again', () => fetches.a === 2);
  expect(fetches).toEqual({ list: 2, a: 2, b: 1, hosts: 1 });

  listener.onUpdate({ changed: 'everything' });
  await until('all are fetched again', () => fetches.list === 3 && fetches.a === 3);
  expect(fetches).toEqual({ list: 3, a: 3, b: 2, hosts: 2 });
});

test('a hidden tab fetches nothing until it is shown', async () => {
  const { fetches, listener } = await observe({ hosts: ['hosts'] });
  focusManager.setFocused(false);
  listener.onUpdate({ changed: { hosts: [] } });
  await Promise.resolve();
  expect(fetches.hosts).toBe(1);

  focusManager.setFocused(true);
  await until('it is fetched again', () => fetches.hosts === 2);
});
