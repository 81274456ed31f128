// From the bytes that a runtime writes to the answer that is posted.
import fc from 'fast-check';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { quirksOf } from '../../src/host/runtimes/acp/quirks.ts';
import { Transcript } from '../../src/host/runtimes/acp/transcript.ts';
import { readOutput } from '../../src/host/runtimes/acp/wire/read-output.ts';
import { isTaskUpdate, parseUpdate } from '../../src/host/runtimes/acp/wire/updates.ts';
import { limits } from '../../src/protocol/limits.ts';
import { scratchDir } from '../support/scope.ts';
import { controlOf } from './control.ts';

const log = pino({ enabled: false });
const SEEDED = { seed: 14, numRuns: 500 };

const frameOf = (update: object) =>
  Buffer.from(JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 's', update } }));
const block = (content: object) => ({ sessionUpdate: 'agent_message_chunk', content });
const say = (text: string) => block({ type: 'text', text });
const tool = (title: string, rest = {}) => ({
  sessionUpdate: 'tool_call',
  toolCallId: title,
  title,
  status: 'completed',
  ...rest,
});
const lines = (...updates: object[]) => Buffer.concat(updates.flatMap((it) => [frameOf(it), Buffer.from('\n')]));

function cutAt(bytes: Buffer, places: number[]) {
  const cuts = [0, ...places.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return cuts.slice(1).map((end, index) => bytes.subarray(cuts[index], end));
}

/** As a pipe delivers it. */
const piped = (bytes: Buffer) =>
  cutAt(
    bytes,
    Array.from({ length: bytes.length / 65_521 }, (_, n) => n * 65_521),
  );

async function read(chunks: Buffer[], runtime = '', dir = '') {
  const control = controlOf();
  const transcript = new Transcript(control, { quirks: quirksOf(runtime) });
  const seen = { updates: [] as unknown[], junk: 0, damaged: 0 };
  for await (const output of readOutput(chunks, dir, log)) {
    const update = output.type === 'frame' ? parseUpdate(output.frame.params)?.update : undefined;
    if (output.type !== 'frame') seen[output.type]++;
    if (!update || isTaskUpdate(update)) continue;
    seen.updates.push(update);
    transcript.add(update);
  }
  return { ...seen, control, end: () => transcript.end('end_turn') };
}

const answerTo = async (...updates: object[]) => (await read([lines(...updates)])).end();

describe('a polluted stream', () => {
  const words = fc.constantFrom('NOT ', 'é', '漢', '🙂', '"', '\\', '{', '}', '\n', '{"jsonrpc":"2.0"}', ' ', 'safe');
  const text = fc.array(words, { maxLength: 6 }).map((parts) => `x${parts.join('')}`);
  const code = fc.constantFrom(
    '\x1b]2;a "title" {\x07',
    '\x1b]8;;http://a\x1b\\',
    '\x1b[1;31m',
    '\x1b[?25l',
    '\x1b(B',
    '\x1b7',
    '\r',
  );
  const junk = fc.oneof(
    code,
    fc.constantFrom(
      '',
      'npm warn ',
      '{',
      '}',
      '"',
      '\\',
      '{"level":30}',
      '{"id":',
      '\x1b]0;open',
      '\x1b[',
      '\x1b',
      'é',
    ),
  );
  const pollution = fc.record({
    before: junk,
    inside: fc.array(fc.tuple(fc.nat(), code), { maxLength: 3 }),
    after: junk,
    ending: fc.constantFrom('\n', '\r\n', '', '\n\n', '\nloading…\n'),
  });
  const story = fc.record({
    remarks: fc.array(text, { maxLength: 2 }),
    answer: fc.array(text, { minLength: 1, maxLength: 6 }),
    endsWithTool: fc.boolean(),
    pollutions: fc.array(pollution, { minLength: 11, maxLength: 11 }),
    cuts: fc.array(fc.nat(), { maxLength: 40 }),
  });
  type Story = typeof story extends fc.Arbitrary<infer Value> ? Value : never;

  function streamOf({ remarks, answer, endsWithTool, pollutions }: Story) {
    const updates = [
      ...remarks.flatMap((it) => [say(it), tool('ls')]),
      ...answer.map(say),
      ...(endsWithTool ? [tool('ls')] : []),
    ];
    const parts = updates.flatMap((update, index) => {
      const { before, inside, after, ending } = pollutions[index];
      const pieces = cutAt(
        frameOf(update),
        inside.map(([at]) => at),
      ).flatMap((piece, n) => [piece, inside[n]?.[1] ?? '']);
      return [before, ...pieces, after, ending];
    });
    return Buffer.concat(parts.map((part) => Buffer.from(part)));
  }

  test('gives the answer that was meant, however it is cut, merged and polluted', () =>
    fc.assert(
      fc.asyncProperty(story, async (given) => {
        const { damaged, end } = await read(cutAt(streamOf(given), given.cuts));
        expect([damaged, end()]).toEqual([0, { type: 'text', text: given.answer.join('') }]);
      }),
      SEEDED,
    ));

  test('with a log line in the middle of a frame, gives that answer or is known to be damaged', () =>
    fc.assert(
      fc.asyncProperty(story, fc.nat(), async (given, at) => {
        const [start, rest] = cutAt(streamOf(given), [at]);
        const { damaged, end } = await read([start, Buffer.from('listening on 8080\n'), rest]);
        if (damaged === 0) expect(end()).toEqual({ type: 'text', text: given.answer.join('') });
      }),
      SEEDED,
    ));
});

describe('a frame of several megabytes', () => {
  test.each(['y\n', '\\', '"', '漢🙂', '\x01'])(
    'of a tool that prints %j has its middle cut, visibly',
    async (unit) => {
      const rawOutput = `start${unit.repeat(1_500_000)}end`;
      const { updates, damaged, junk } = await read(
        piped(lines(tool('yes', { rawOutput }), say('ok'))),
        '',
        scratchDir(),
      );
      expect([updates.length, damaged, junk]).toEqual([2, 0, 0]);
      const kept = (updates[0] as { rawOutput: string }).rawOutput;
      const [start, end] = kept.split(/\n\[[\d.]+ MB cut here\]\n/);
      expect([rawOutput.startsWith(start), rawOutput.endsWith(end)]).toEqual([true, true]);
      expect(kept.length).toBeLessThan(1_000_000);
    },
  );

  test('of a message arrives whole', async () => {
    const [text, data] = ['é\n'.repeat(600_000), Buffer.alloc(3_000_000, 7).toString('base64')];
    const stream = lines(say(text), block({ type: 'image', mimeType: 'image/png', data }));
    const end = (await read(piped(stream), '', scratchDir())).end();
    expect(end).toEqual({ type: 'text', text, files: [{ name: 'image-1.png', type: 'image/png', data }] });
  });
});

describe('the answer', () => {
  test('has every kind of content block', async () => {
    const end = await answerTo(
      say('See \x1b[3'),
      say('1mthis\x1b[0m: '),
      block({ type: 'resource_link', uri: 'https://example.com/a', name: 'the run' }),
      block({ type: 'resource', resource: { uri: 'file:///a.md', text: '```\n' } }),
      block({ type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }),
      block({ type: 'resource', resource: { uri: 'file:///out/a.pdf', mimeType: 'application/pdf', blob: 'AAAA' } }),
      block({ type: 'hologram' }),
    );
    expect(end).toMatchObject({
      text: 'See this: [the run](https://example.com/a)\n\nfile:///a.md\n````\n```\n````\n\n[Left out: content of the type hologram, which Wilco cannot read.]',
      files: [{ name: 'audio-1.wav' }, { name: 'a.pdf' }],
    });
  });

  test('says which files did not fit', async () => {
    const images = Array(limits.filesPerMessage + 1).fill(
      block({ type: 'image', mimeType: 'image/png', data: 'AAAA' }),
    );
    expect(await answerTo(...images)).toMatchObject({
      text: '[Left out: image-11.png, since a message can have 10 files.]',
      files: { length: limits.filesPerMessage },
    });
  });

  test('is not an earlier remark, which is shown as a step', async () => {
    const { control, end } = await read([lines(say('Looking.'), tool('ls'), say('Found.'))]);
    expect(end()).toEqual({ type: 'text', text: 'Found.' });
    expect(control.onStep.mock.calls).toMatchObject([[{ kind: 'remark', output: 'Looking.' }]]);
  });

  test.each([
    'mcp__wilco__ack',
    'mcp.wilco.reply',
    'ask (wilco MCP Server)',
    'wilco_ack',
    'wilco: ack',
    'wilco reply 3fa2 done',
  ])('is not the text before %s', async (title) =>
    expect(await answerTo(say('Nothing to add.'), tool(title))).toEqual({ type: 'text', text: '' }),
  );

  test.each([
    ['hermes-agent', ['HTTP 401: Invalid API key'], 'login'],
    ['hermes-agent', ['Half an ans', 'API call failed after 3 retries: HTTP 429: Slow down'], 'quota'],
    ['goose', ['Network error: Could not connect\n\nPlease resend your message to try again.'], 'other'],
  ])("is not %s's error %j", async (runtime, chunks, kind) => {
    expect((await read([lines(...chunks.map(say))], runtime)).end).toThrow(expect.objectContaining({ kind }));
  });

  test.each([
    ['hermes-agent', ['HTTP 429', ': you sent too many requests.']],
    ['hermes-agent', ['The log says: API call failed after 3 retries: HTTP 429']],
    ['another', ['HTTP 429: Too Many Requests']],
  ])('of %s may be %j', async (runtime, chunks) => {
    expect((await read([lines(...chunks.map(say))], runtime)).end()).toEqual({ type: 'text', text: chunks.join('') });
  });
});

test('a change of plan ends a remark between two messages, and never cuts one message', async () => {
  const plan = { sessionUpdate: 'plan', entries: [] };
  const part = (messageId: string, text: string) => ({ ...say(text), messageId });
  const answer = { type: 'text', text: 'It is NOT safe' };
  expect(await answerTo(part('a', 'Ticking off.'), plan, part('b', 'It is '), plan, part('b', 'NOT safe'))).toEqual(
    answer,
  );
  expect(await answerTo(say('It is '), plan, say('NOT safe'))).toEqual(answer);
});
