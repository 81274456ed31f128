import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { repeatPolicyFor, sendWithFailover, UnavailableError } from '../../src/client/failover.ts';
import { RelayLink } from '../../src/host/link/relay-link.ts';
import { WilcoError } from '../../src/protocol/errors.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { DeadlineRunner } from '../../src/relay/background/deadline-runner.ts';
import { uptime } from '../../src/relay/cluster/uptime.ts';
import { PayloadAssembler, toPieces } from '../../src/store/cluster/payloads.ts';
import { coalesced } from '../../src/store/coalesced.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { sharedRelay } from '../support/wire.ts';
import { clientAt } from './support.ts';

describe('copies of a request', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  const [unavailable, reset] = [new UnavailableError('network_error', '502'), new WilcoError('network_error', 'reset')];
  const conflict = new WilcoError('conflict', 'conflict');
  const HANGS = [Number.POSITIVE_INFINITY];

  /** Each copy gets the next reply: a delay, then an answer or an error. The last reply is repeated. */
  async function outcome(replies, repeat = {}) {
    const [began, sentAt, deadline] = [Date.now(), [], new AbortController()];
    setTimeout(() => deadline.abort(), 30_000);
    const send = (signal) =>
      new Promise((resolve, reject) => {
        const [delay, end] = replies[sentAt.push(Date.now() - began) - 1] ?? replies.at(-1);
        signal.onabort = () => reject(new WilcoError('network_error', 'timeout'));
        if (end) setTimeout(() => (end instanceof Error ? reject(end) : resolve(end)), delay);
      });
    const answer = sendWithFailover(send, { afterMs: 1000, growth: 1, ...repeat }, deadline.signal).catch(
      (it) => it.message,
    );
    await vi.runAllTimersAsync();
    return { answer: await answer, sentAt };
  }

  test('are sent at growing intervals while earlier copies hang, until the deadline', async () => {
    expect(await outcome([HANGS, [5, 'b']])).toEqual({ answer: 'b', sentAt: [0, 1000] });
    expect(await outcome([HANGS], { growth: 3 })).toEqual({ answer: 'timeout', sentAt: [0, 1000, 4000, 13_000] });
  });

  test('still accept the reply to a slow earlier copy', async () => {
    expect(await outcome([[1500, 'a'], HANGS])).toEqual({ answer: 'a', sentAt: [0, 1000] });
  });

  test('are sent for several seconds after a 502, a few times after a reset, and never after a refusal', async () => {
    const refused = await outcome([[0, unavailable]]);
    expect([refused.answer, Math.floor(refused.sentAt.at(-1) / 1000)]).toEqual(['502', 9]);
    expect(await outcome([[0, reset]])).toMatchObject({ answer: 'reset', sentAt: { length: 3 } });
    expect(await outcome([[0, conflict]])).toEqual({ answer: 'conflict', sentAt: [0] });
  });

  test('that hit the rate limit do not fail a copy that is still in flight', async () => {
    const limited = [0, new WilcoError('rate_limited', 'quota')];
    expect((await outcome([[1500, 'a'], limited])).answer).toBe('a');
    expect(await outcome([limited])).toEqual({ answer: 'quota', sentAt: [0] });
  });

  test('stop after a duplicate error, and the earlier reply is then awaited or reported lost', async () => {
    const detectsDuplicates = { isDuplicateError: ({ code }) => code === 'conflict' };
    const duplicate = [0, conflict];
    expect(await outcome([[5000, 'a'], duplicate], detectsDuplicates)).toEqual({ answer: 'a', sentAt: [0, 1000] });
    expect((await outcome([[0, reset], duplicate], detectsDuplicates)).answer).toMatch(/reply was lost/);
    expect((await outcome([duplicate], detectsDuplicates)).answer).toBe('conflict');
  });

  test('are not sent for operations that are not idempotent', () => {
    expect(['retry', 'resume', 'links.claim', 'links.invite', 'notifiers.add'].filter(repeatPolicyFor)).toEqual([]);
  });
});

/** A proxy that loses the next calls of an operation, or their replies, in the ways that `losses` lists. */
async function startLossyProxy({ url }, operation: string, losses: string[]) {
  const balancer = createServer((request, response) => {
    const { url: path, method, headers } = request;
    const loss = path?.endsWith(`/${operation}`) && losses.shift();
    if (loss === 'frozen') return;
    const upstream = forward(url + path, { method, headers }, (answer) => {
      if (!loss) answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      else if (loss === 'reset') response.destroy();
      else if (loss !== 'hang') response.writeHead(Number(loss)).end('<h1>Bad Gateway</h1>');
    });
    request.pipe(upstream.on('error', () => response.destroy()));
  });
  await once(balancer.listen(0, '127.0.0.1'), 'listening');
  testScope.atEnd(() => balancer.close().closeAllConnections());
  return `http://127.0.0.1:${(balancer.address() as AddressInfo).port}`;
}

describe('through a balancer', () => {
  const relay = sharedRelay(sqlite);

  test('a write is stored once however its replies are lost', async () => {
    const losses = ['502', '503', '504', 'reset', 'hang'];
    const ada = clientAt(await startLossyProxy(relay, 'publish', losses), relay.ada);
    const { id } = await ada.send('general', 'once');
    expect(losses).toEqual([]);
    expect((await ada.call('messages.list', { channel: 'general' })).messages).toMatchObject([{ id }]);
  });

  test('the removal of a person succeeds though its reply is lost', async () => {
    const [bo, losses] = [await relay.person('bo'), ['502']];
    await clientAt(await startLossyProxy(relay, 'publish', losses), relay.ada).publish(removeFromRelay(bo.pubkey));
    expect(losses).toEqual([]);
    await expect(bo.wilco.call('me', {})).rejects.toThrow('You were removed from this workspace.');
  });

  test('a heartbeat gets past a frozen node, and a lost reply is a retryable error', async () => {
    const { key } = await createManualHost(relay);
    const losses = ['frozen'];
    const url = await startLossyProxy(relay, 'heartbeat', losses);
    const link = new RelayLink({ workspace: () => ({ url }), key: () => key });
    const quiet = { instance: 'a'.repeat(32), replaces: null, mode: 'working', directoryVersion: null };
    // With the longer time, no copy is sent only because the machine is slow.
    const beat = (beat: number, timeoutMs = 180_000) =>
      link.call('heartbeat', () => ({ ...quiet, beat, turns: [], runtimes: [], commandsDone: [] }), { timeoutMs });

    expect(await beat(1, 12_000)).toMatchObject({ turns: [] });
    losses.push('502');
    await expect(beat(2)).rejects.toMatchObject({ retryable: true });
    await expect(beat(2)).rejects.toMatchObject({ code: 'conflict' });
  });
});

test.each([
  [[], 100],
  [[[0, 50]], 100],
  [[[0, 130]], 70],
  [[[190, 300]], 90],
  [[[250, 300]], 100],
  [
    [
      [150, 170],
      [120, 160],
      [125, 130],
    ],
    50,
  ],
])('from 100 to 200, with the breaks %j, the relay was up for %d', (breaks, expected) => {
  const spans = breaks.map(([began, ended]) => ({ began, ended }));
  expect(uptime(100, 200, spans)).toBe(expected);
});

test.each([1, 5925, 5926, 60_000])(
  'a text of %d bytes is split into distinct pieces that fit in a NOTIFY',
  (length) => {
    const [text, sender, assembler] = ['a'.repeat(length), 'f'.repeat(16), new PayloadAssembler()];
    const pieces = toPieces(sender, text);
    expect(new Set(pieces.filter((piece) => piece.length < 8000)).size).toBe(pieces.length);
    expect(pieces.flatMap((piece) => assembler.add(piece) ?? [])).toEqual([{ sender, text }]);
  },
);

test('while a run waits for the writer, heartbeats continue, and an expired lease is queued once', async () => {
  const [heartbeat, writes] = [vi.fn(async () => ({ now: 0, breaks: [] })), []];
  const runner = new DeadlineRunner({
    timers: { lease: 1 },
    disk: { wasFullWithin: () => false },
    cluster: { heartbeat },
    items: {
      failing: () => [],
      writeAll: async (ids) => (ids.length > 0 ? new Promise((commit) => writes.push(commit)) : []),
    },
    store: {
      sync: async () => 0,
      readAsRelay: async () => ['a silent lease'],
      queryAsRelay: () => ({ deliveries: { due: async () => [] } }),
    },
  });
  const running = runner.run().then(() => runner.idle());
  await until('three heartbeats were sent', () => heartbeat.mock.calls.length >= 3);
  expect(writes).toHaveLength(1);

  const idle = running.then(() => 'idle');
  expect(await Promise.race([idle, setImmediate('waiting')])).toBe('waiting');
  writes[0]([true]);
  expect(await idle).toBe('idle');
});

test('a coalesced call never gets a run that began before it', async () => {
  let runs = 0;
  const run = coalesced(async () => {
    if (++runs === 1) throw new Error('the first fails');
    return runs;
  });
  expect(await Promise.all([run().catch(() => 'failed'), run(), run()])).toEqual(['failed', 2, 2]);
  expect(await run()).toBe(3);
});
