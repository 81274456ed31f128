// Measures a year-old team: an answer with 100 tabs open and with none, their reconnection, and opening the app.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../src/client/index.ts';
import { Key } from '../src/protocol/keys.ts';
import { message } from '../src/protocol/templates.ts';
import { Running } from '../test/support/processes.ts';
import { ROOT } from '../test/support/programs.ts';
import type { Scope } from '../test/support/scope.ts';
import type { TabCalls } from './load/tabs.ts';
import { fillTeam, TEAM } from './support/fill-team.ts';
import { startInstantAgents } from './support/instant-agents.ts';
import { type Benchmark, formatSpread, type Metric, median, quantile } from './support/measure.ts';
import { type StartedWilco, startWilco } from './support/relays.ts';
import { readCpuMs } from './support/usage.ts';

const TABS = 100;
const [WARM_UP_ANSWERS, ANSWERS] = [150, 200];
const [WARM_UP_OPENINGS, OPENINGS] = [10, 31];
/** The pause between an answer and the next mention. It is short, so that the work for the tabs overlaps the answers. */
const PAUSE_MS = 20;
/** How many people one message mentions. */
const MENTIONS_PER_MESSAGE = 20;
const MAX_RATIO = 1.5;

type CallTabs = <Name extends keyof TabCalls>(
  name: Name,
  ...input: Parameters<TabCalls[Name]>
) => Promise<Awaited<ReturnType<TabCalls[Name]>>>;

function startTabs(scope: Scope): CallTabs {
  const load = new Running(process.execPath, ['--import', 'tsx', join(ROOT, 'bench/load/tabs.ts')], {
    env: {},
    cwd: ROOT,
  });
  scope.atEnd(() => load.end('SIGKILL'));
  const replies = createInterface({ input: load.child.stdout })[Symbol.asyncIterator]();
  return async (...call) => {
    load.child.stdin.write(`${JSON.stringify(call)}\n`);
    const { value, done } = await replies.next();
    assert.ok(!done, `The tabs failed:\n${load.stderr}`);
    return JSON.parse(value)[0];
  };
}

async function startTeam(people: Key[], share: number, scope: Scope): Promise<StartedWilco> {
  const wilco = await startWilco('SQLite', scope);
  await wilco.relay.stop();
  await fillTeam(
    wilco.ada,
    people.map(({ pubkey }) => pubkey),
    share,
  );
  await wilco.relay.start();
  return wilco;
}

function ratioMetric(label: string, samples: number[], base: number[]): Metric {
  const ratio = median(samples) / median(base);
  return { label, value: ratio.toFixed(2), target: { description: `at most ${MAX_RATIO}`, met: ratio <= MAX_RATIO } };
}

/** Times `work` on the young and the old workspace alternately. */
async function compareAges(
  label: string,
  urls: string[],
  work: (url: string, round: number) => Promise<number>,
): Promise<Metric[]> {
  const [young, old] = [[] as number[], [] as number[]];
  for (let round = 0; round < WARM_UP_OPENINGS + OPENINGS; round++) {
    young.push(await work(urls[0] as string, round));
    old.push(await work(urls[1] as string, round));
  }
  for (const times of [young, old]) times.splice(0, WARM_UP_OPENINGS);
  return [
    { label: `${label}, a tenth of the history`, value: formatSpread(young, 'ms') },
    { label: `${label}, all of it`, value: formatSpread(old, 'ms') },
    ratioMetric('  in times a tenth', old, young),
  ];
}

async function measureAges(urls: string[], keys: string[], tabs: CallTabs): Promise<Metric[]> {
  // Each round has another person, so that the relay has nothing of theirs in memory.
  const opening = await compareAges('opening the app', urls, (url, round) =>
    tabs('timeOpening', url, keys[round] ?? ''),
  );
  const clients = new Map(urls.map((url) => [url, connect({ url, key: keys.at(-1) ?? '' })]));
  const counts = await compareAges('unread and needs', urls, async (url) => {
    const [client, startedAt] = [clients.get(url), performance.now()];
    const [unread] = await Promise.all([client?.call('unread.list', {}), client?.call('needs', {})]);
    assert.ok(
      unread?.some(({ mentions }) => mentions === 100),
      'The mentions are not unread.',
    );
    return performance.now() - startedAt;
  });
  return [...opening, ...counts];
}

async function measureTabs(wilco: StartedWilco, people: Key[], tabs: CallTabs, scope: Scope): Promise<Metric[]> {
  const { ada, relay, host, url } = wilco;
  await host.start();
  const {
    agents: [agent = ''],
    mention,
    ask,
  } = await startInstantAgents(ada, { size: 1, url }, scope);
  const { id: general } = await ada.client.channel('general');
  const cpuMs = (): number => readCpuMs(relay.pid as number);
  const perTab = async (each = 1): Promise<string> => {
    const { requests, bytes } = await tabs('takeTraffic');
    return `${(requests / each).toFixed(2)} requests, ${(bytes / each).toFixed(0)} bytes`;
  };

  async function timeAnswers(count: number): Promise<{ times: number[]; summary: string }> {
    const [events, times, cpuBefore] = [Array.from({ length: count }, () => mention(agent)), [] as number[], cpuMs()];
    for (const event of events) {
      const startedAt = performance.now();
      await ask(event);
      times.push(performance.now() - startedAt);
      await sleep(PAUSE_MS);
    }
    const [p95, cpu] = [quantile(times, 0.95), (cpuMs() - cpuBefore) / count].map((ms) => ms.toFixed(1));
    return { times, summary: `${formatSpread(times, 'ms')}; p95 ${p95} ms; the relay's CPU ${cpu} ms` };
  }

  /** Mentions the person of each tab. Returns a function that waits until every tab has counted that. */
  let mentions = 0;
  async function mentionAll(): Promise<() => Promise<void>> {
    let last = '';
    for (let from = 0; from < TABS; from += MENTIONS_PER_MESSAGE) {
      const named = people.slice(from, from + MENTIONS_PER_MESSAGE).map(({ pubkey }) => ['p', pubkey]);
      last = (await ada.client.publish(message('Please look.', [['h', general], ...named]))).id;
    }
    mentions++;
    return () => tabs('untilCurrent', mentions, last);
  }

  async function timeReconnection(label: string, meanwhile?: () => Promise<void>): Promise<Metric> {
    await tabs('disconnect');
    const untilCurrent = await mentionAll();
    await meanwhile?.();
    await tabs('takeTraffic');
    const cpuBefore = cpuMs();
    const ms = await tabs('timeReconnecting');
    await untilCurrent();
    return { label, value: `${ms.toFixed(0)} ms; the relay's CPU ${cpuMs() - cpuBefore} ms; a tab ${await perTab()}` };
  }

  await timeAnswers(WARM_UP_ANSWERS);
  const alone = await timeAnswers(ANSWERS);
  await tabs(
    'open',
    url,
    people.slice(0, TABS).map((key) => key.exportNsec()),
  );
  const opened = await perTab();
  await timeAnswers(WARM_UP_ANSWERS / 3);
  await tabs('takeTraffic');
  const watched = await timeAnswers(ANSWERS);
  const traffic = await perTab(ANSWERS);
  await (await mentionAll())();
  return [
    { label: 'an answer, with no tab', value: alone.summary },
    { label: `an answer, with ${TABS} tabs`, value: watched.summary },
    ratioMetric('  in times no tab', watched.times, alone.times),
    { label: 'a tab, for each answer', value: traffic },
    { label: 'a tab, to open', value: opened },
    await timeReconnection('all tabs reconnect'),
    await timeReconnection('all tabs reconnect after a restart', () => restart(wilco)),
  ];
}

async function restart({ relay }: StartedWilco): Promise<void> {
  await relay.stop();
  await relay.start();
}

export const measure: Benchmark = async (scope) => {
  const people = Array.from({ length: TEAM.people }, () => Key.generate());
  const tabs = startTabs(scope);
  const [young, old] = [await startTeam(people, 0.1, scope), await startTeam(people, 1, scope)];
  const ages = await measureAges(
    [young.url, old.url],
    people.map((key) => key.exportNsec()),
    tabs,
  );
  await young.relay.stop();
  // The relay would go on collecting updates for those who have just left.
  await restart(old);
  return [...(await measureTabs(old, people, tabs, scope)), ...ages];
};
