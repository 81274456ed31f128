// A host with 1,000 agents that nobody asks anything: what it holds, and what it and the relay do meanwhile.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentSpecSchema, saveAgent } from '../src/home/agents.ts';
import { RelayLink } from '../src/host/link/relay-link.ts';
import { Key } from '../src/protocol/keys.ts';
import { profile } from '../src/protocol/templates.ts';
import { SECOND } from '../src/protocol/time.ts';
import type { Machine } from '../test/support/machine.ts';
import { familyOf } from '../test/support/processes.ts';
import type { Scope } from '../test/support/scope.ts';
import { type Figure, type Measure, median, spread } from './support/measure.ts';
import { inEachLayout, type Layout, startWilco } from './support/relays.ts';
import { megabytesOf, shareOfCore } from './support/usage.ts';

const AGENTS = 1000;
const AT_ONCE = 50;
const SETTLING = 10 * SECOND;
/** Each holds two heartbeats. */
const [WINDOWS, WINDOW] = [5, 10 * SECOND];
const MOST_MB = 150;
const MOST_PERCENT = 1;

/** What `wilco agents add` does, but for the trial of each runtime. */
async function addAgents({ home, client, dir }: Machine): Promise<void> {
  const link = new RelayLink(home);
  const settings = { runtime: { type: 'exec', command: 'echo Awake.' }, cwd: dir, env: {}, respondTo: 'owner' };
  function add(name: string): Promise<unknown> {
    const [key, spec] = [Key.generate(), agentSpecSchema.parse({ ...settings, name, parallel: 1 })];
    const authTag = client.attest(key.pubkey);
    saveAgent(home, { ...spec, key, authTag });
    return link.call('place', () => ({ ...spec, profile: key.sign(profile(name, authTag), link.now()) }));
  }
  for (let added = 0; added < AGENTS; added += AT_ONCE)
    await Promise.all(Array.from({ length: AT_ONCE }, (_, more) => add(`agent${added + more + 1}`)));
}

async function figuresOf(layout: Layout, scope: Scope): Promise<Figure[]> {
  const { ada, host, relay } = await startWilco(layout, scope);
  // The first start pairs the host.
  await host.start();
  await host.stop();
  await addAgents(ada);
  await host.start();
  await sleep(SETTLING);

  const [hostPid = 0, relayPid = 0] = [host.pid, relay.pid];
  const windows: Array<Record<'host' | 'relay' | 'mb' | 'children', number>> = [];
  while (windows.length < WINDOWS) {
    const [ofHost, ofRelay] = await Promise.all([shareOfCore(hostPid, WINDOW), shareOfCore(relayPid, WINDOW)]);
    const children = familyOf([hostPid]).length - 1;
    windows.push({ host: ofHost, relay: ofRelay, mb: megabytesOf([hostPid]), children });
  }

  const agents = await ada.client.call('agents.list', {});
  assert.equal(agents.filter(({ status }) => status === 'asleep').length, AGENTS, 'Not all are asleep.');
  const { answer } = await ada.wilco('ask', `agent${AGENTS}`, 'Are you there?');
  assert.equal(answer.text, 'Awake.');

  const all = (what: keyof (typeof windows)[number]): number[] => windows.map((window) => window[what]);
  const [mb, children] = [Math.max(...all('mb')), Math.max(...all('children'))];
  return [
    {
      label: `${layout}, a host of ${AGENTS} sleepers`,
      value: `${mb.toFixed(0)} MB`,
      target: { words: `at most ${MOST_MB}`, met: mb <= MOST_MB },
    },
    { label: '  its child processes', value: `${children}`, target: { words: 'none', met: children === 0 } },
    {
      label: '  its share of a core',
      value: spread(all('host'), '%'),
      target: { words: `under ${MOST_PERCENT}`, met: median(all('host')) < MOST_PERCENT },
    },
    { label: "  its relay's share of a core", value: spread(all('relay'), '%') },
  ];
}

export const measure: Measure = inEachLayout(figuresOf);
