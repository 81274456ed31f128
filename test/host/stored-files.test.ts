import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { readJson, writeJsonInPlace, writePrivate } from '../../src/home/files.ts';
import { Home } from '../../src/home/home.ts';
import { AnswerSender } from '../../src/host/answers/answer-sender.ts';
import { Outbox } from '../../src/host/answers/outbox.ts';
import { Key, randomHex, randomUuid } from '../../src/protocol/keys.ts';
import { scratchDir } from '../support/scope.ts';

const outboxItem = (text: string) => ({
  id: randomHex(16),
  agent: randomHex(32),
  delivery: randomHex(32),
  attempt: 1,
  thread: randomHex(32),
  channel: { id: randomUuid(), type: 'stream', pubkeys: [] },
  request: null,
  sender: { name: 'ada', pubkey: randomHex(32) },
  text,
  files: [],
  isFollowUp: false,
});

test('a file written in place is private, and reads back whether the new value is longer or shorter', () => {
  const path = `${scratchDir()}/usage/scout.json`;
  for (const value of ['short', 'längere Zeile ✓✓✓', '✓', '']) {
    writeJsonInPlace(path, { value });
    expect(readJson(path, z.unknown())).toEqual({ value });
  }
  expect(statSync(path).mode).toBe(0o100600);
});

test('rewriting the same value in place does not grow the file, even with non-ASCII text', () => {
  const [path, value] = [`${scratchDir()}/session.json`, { cwd: '/home/zoë/工作' }];
  writeJsonInPlace(path, value);
  const { size } = statSync(path);
  writeJsonInPlace(path, value);
  expect(statSync(path).size).toBe(size);
});

test('a write that fails leaves no temporary file behind', () => {
  const dir = scratchDir();
  mkdirSync(`${dir}/taken`);
  expect(() => writePrivate(`${dir}/taken`, 'text')).toThrow(/EISDIR/);
  expect(readdirSync(dir)).toEqual(['taken']);
});

test('an outbox file that a power cut left empty is dropped, and the others are resumed', () => {
  const [home, errors] = [new Home(scratchDir()), []];
  const outbox = new Outbox(home, pino({}, { write: (line) => errors.push(line) }));
  const [kept, truncated] = [outboxItem('kept'), outboxItem('cut')];
  outbox.save(kept);
  writeFileSync(outbox.pathOf(truncated), '');
  expect([outbox.list(), readdirSync(home.path('outbox')), errors]).toEqual([[kept], [`${kept.id}.json`], []]);
});

test('an answer is in the outbox before it is sent, and is flushed if the relay keeps it waiting', () => {
  const [save, timers, item] = [vi.fn(), [], outboxItem('done')];
  const link = { call: () => new Promise(() => undefined), as: (key) => key };
  const loadAgent = () => ({ key: Key.generate(), authTag: [] });
  const clock = { after: (_, act) => timers.push(act) && (() => undefined) };
  void new AnswerSender({ link, outbox: { save }, loadAgent, ownerKeys: () => ({}), clock }).post(item);
  expect(save.mock.calls).toEqual([[item, { flush: false }]]);
  timers[0]();
  expect(save).toHaveBeenLastCalledWith(item);
});
