// Times the operations that must not slow down as a workspace grows, in logs of 100,000 and 1,000,000 events.
import assert from 'node:assert/strict';
import { defaultTimers } from '../src/protocol/time.ts';
import { Transaction } from '../src/relay/core/transaction.ts';
import { kinds } from '../src/relay/kinds.ts';
import { ledgerListeners } from '../src/relay/ledger-listeners.ts';
import type { Scope } from '../test/support/scope.ts';
import { type AgedWorkspace, createAgedWorkspace, OPEN_COUNT, pickCyclic } from './support/aged-workspace.ts';
import { openStore } from './support/fill.ts';
import { type Benchmark, formatSpread, type Metric, median } from './support/measure.ts';
import { forEachLayout, type Layout } from './support/relays.ts';

const LONG_LOG_EVENTS = Number(process.env.BENCH_EVENTS ?? 1_000_000);
const SHORT_LOG_EVENTS = LONG_LOG_EVENTS / 10;
const WARM_UP_ROUNDS = 20;
/** Each sweep uses up one of the open asks. */
const ROUNDS = OPEN_COUNT - WARM_UP_ROUNDS;
const PAGE_SIZE = 50;
const MAX_RATIO = 1.5;

/** Runs one round of an operation, checks the result, and returns the milliseconds that the measured step took. */
type Trial = (round: number) => Promise<number>;

async function timeAndCheck<Result>(work: () => Promise<Result>, check: (result: Result) => unknown): Promise<number> {
  const start = performance.now();
  const result = await work();
  const ms = performance.now() - start;
  await check(result);
  return ms;
}

const calls: Record<string, (workspace: AgedWorkspace, round: number) => Promise<number>> = {
  'history page': ({ ada, channels, events }, round) =>
    timeAndCheck(
      () => {
        const around = Math.round(events * (1 - round / (2 * OPEN_COUNT)));
        return ada.client.call('posts.list', { channel: pickCyclic(channels, round), around, before: PAGE_SIZE });
      },
      ({ posts }) => assert.equal(posts.filter(({ replies }) => replies?.count).length, PAGE_SIZE),
    ),
  inbox: ({ ada }) =>
    timeAndCheck(
      () => ada.client.call('inbox', {}),
      ({ deliveries }) => assert.equal(deliveries.length, OPEN_COUNT),
    ),
  why: ({ ada, answered }, round) =>
    timeAndCheck(
      () => ada.client.call('why', { id: pickCyclic(answered, round) }),
      ({ deliveries: [ask] }) =>
        assert.deepEqual(
          ask?.trace.map(({ state }) => state),
          ['queued', 'working', 'answered'],
        ),
    ),
  async claim({ ada, manualHost, channels }, round) {
    const { id } = await ada.client.send(pickCyclic(channels, round), '@scout what now?');
    return timeAndCheck(manualHost.take, (turn) => {
      assert.equal(turn.request?.id, id);
      return manualHost.answer(turn, 'This.');
    });
  },
};

/** The relay sweeps on its own timer, so this stops the relay and runs the same queries and ledger step directly. */
async function createSweepTrial({ ada, relays, held }: AgedWorkspace, scope: Scope): Promise<Trial> {
  for (const relay of relays) await relay.stop();
  const store = await openStore(ada);
  scope.atEnd(() => store.close());
  const options = {
    pubkey: ada.home.workspace().pubkey,
    timers: defaultTimers,
    secretFor: String,
    kinds,
    ledgerListeners,
  };
  async function sweep(): Promise<Transaction['changes']> {
    const now = await store.sync();
    const due = await store.deliveries.due(now, { limit: OPEN_COUNT, except: [] });
    await store.scheduled.due(now);
    return store.write((data) => {
      const tx = new Transaction(data, options);
      for (const id of due) tx.ledger.apply(id, { type: 'tick' });
      tx.flushLedger();
      return tx.changes;
    });
  }
  return async (round) => {
    const id = pickCyclic(held, round);
    await store.write(({ deliveries, now: at }) => {
      const ask = deliveries.get(id);
      if (ask) deliveries.put({ ...ask, expiresAt: at, next: { what: 'expire', at } });
    });
    return timeAndCheck(sweep, (changes) =>
      assert.ok(changes.some(({ delivery }) => delivery.id === id && delivery.state === 'expired')),
    );
  };
}

/** Alternates the two logs, so that other load on the machine slows both equally. */
async function compare(label: string, inShort: Trial, inLong: Trial): Promise<Metric[]> {
  const [short, long]: [number[], number[]] = [[], []];
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    short.push(await inShort(round));
    long.push(await inLong(round));
  }
  for (const times of [short, long]) times.splice(0, WARM_UP_ROUNDS);
  const ratio = median(long) / median(short);
  const target = { description: `at most ${MAX_RATIO}`, met: ratio <= MAX_RATIO };
  return [
    { label: `${label}, at ${SHORT_LOG_EVENTS}`, value: formatSpread(short, 'ms', 2) },
    { label: `${label}, at ${LONG_LOG_EVENTS}`, value: formatSpread(long, 'ms', 2) },
    { label: `${label}, the ratio`, value: ratio.toFixed(2), target },
  ];
}

async function measureLayout(layout: Layout, scope: Scope): Promise<Metric[]> {
  const [short, long] = [
    await createAgedWorkspace(layout, SHORT_LOG_EVENTS, scope),
    await createAgedWorkspace(layout, LONG_LOG_EVENTS, scope),
  ];
  const metrics: Metric[] = [];
  for (const [name, call] of Object.entries(calls))
    metrics.push(...(await compare(`${layout}: ${name}`, call.bind(null, short), call.bind(null, long))));
  const sweeps = [await createSweepTrial(short, scope), await createSweepTrial(long, scope)] as const;
  return [...metrics, ...(await compare(`${layout}: deadline sweep`, ...sweeps))];
}

export const measure: Benchmark = forEachLayout(measureLayout);
