// Measures a host with 1,000 sleeping agents: its memory, and the CPU that it and the relay use while idle.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentSpecSchema, saveAgent } from '../src/home/agents.ts';
import { RelayLink } from '../src/host/link/relay-link.ts';
import { Key } from '../src/protocol/keys.ts';
import { profile } from '../src/protocol/templates.ts';
import { SECOND } from '../src/protocol/time.ts';
import type { Machine } from '../test/support/machine.ts';
import { withDescendants } from '../test/support/processes.ts';
import type { Scope } from '../test/support/scope.ts';
import { type Benchmark, formatSpread, type Metric, median } from './support/measure.ts';
import { forEachLayout, type Layout, startWilco } from './support/relays.ts';
import { maxResidentMegabytes, measureCpuPercent } from './support/usage.ts';

const AGENTS = 1000;
const BATCH_SIZE = 50;
const WARM_UP_MS = 10 * SECOND;
/** Each sampling window covers two heartbeats. */
const [WINDOWS, WINDOW_MS] = [5, 10 * SECOND];
const MAX_MB = 150;
const MAX_CPU_PERCENT = 1;

/** Does what `wilco agents add` does, without test-starting each runtime. */
async function addAgents({ home, client, dir }: Machine): Promise<void> {
  const link = new RelayLink(home);
  const settings = { runtime: { type: 'exec', command: 'echo Awake.' }, cwd: dir, env: {}, respondTo: 'owner' };
  function add(name: string): Promise<unknown> {
    const [key, spec] = [Key.generate(), agentSpecSchema.parse({ ...settings, name, parallel: 1 })];
    const authTag = client.attest(key.pubkey);
    saveAgent(home, { ...spec, key, authTag });
    return link.call('place', () => ({ ...spec, profile: key.sign(profile(name, authTag), link.now()) }));
  }
  for (let added = 0; added < AGENTS; added += BATCH_SIZE)
    await Promise.all(Array.from({ length: BATCH_SIZE }, (_, index) => add(`agent${added + index + 1}`)));
}

async function measureLayout(layout: Layout, scope: Scope): Promise<Metric[]> {
  const { ada, host, relay } = await startWilco(layout, scope);
  // The first start pairs the host.
  await host.start();
  await host.stop();
  await addAgents(ada);
  await host.start();
  await sleep(WARM_UP_MS);

  const [hostPid = 0, relayPid = 0] = [host.pid, relay.pid];
  const windows: Array<Record<'host' | 'relay' | 'mb' | 'children', number>> = [];
  while (windows.length < WINDOWS) {
    const [hostCpu, relayCpu] = await Promise.all([
      measureCpuPercent(hostPid, WINDOW_MS),
      measureCpuPercent(relayPid, WINDOW_MS),
    ]);
    const children = withDescendants([hostPid]).length - 1;
    windows.push({ host: hostCpu, relay: relayCpu, mb: maxResidentMegabytes([hostPid]), children });
  }

  const agents = await ada.client.call('agents.list', {});
  assert.equal(agents.filter(({ status }) => status === 'asleep').length, AGENTS, 'Some agents are not asleep.');
  const { answer } = await ada.wilco('ask', `agent${AGENTS}`, 'Are you there?');
  assert.equal(answer.text, 'Awake.');

  const samplesOf = (field: keyof (typeof windows)[number]): number[] => windows.map((window) => window[field]);
  const [mb, children] = [Math.max(...samplesOf('mb')), Math.max(...samplesOf('children'))];
  return [
    {
      label: `${layout}, a host of ${AGENTS} sleepers`,
      value: `${mb.toFixed(0)} MB`,
      target: { description: `at most ${MAX_MB}`, met: mb <= MAX_MB },
    },
    { label: '  its child processes', value: `${children}`, target: { description: 'none', met: children === 0 } },
    {
      label: '  its share of a core',
      value: formatSpread(samplesOf('host'), '%'),
      target: { description: `under ${MAX_CPU_PERCENT}`, met: median(samplesOf('host')) < MAX_CPU_PERCENT },
    },
    { label: "  its relay's share of a core", value: formatSpread(samplesOf('relay'), '%') },
  ];
}

export const measure: Benchmark = forEachLayout(measureLayout);
