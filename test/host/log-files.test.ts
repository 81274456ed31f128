import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import {
  errorLogPath,
  listTranscripts,
  readAgentLogs,
  transcriptName,
  transcriptsDir,
} from '../../src/home/agent-logs.ts';
import { writePrivate } from '../../src/home/files.ts';
import { Home } from '../../src/home/home.ts';
import { appendErrorLog, openTranscript } from '../../src/host/core/log-files.ts';
import { MAX_RESULT_LENGTH } from '../../src/protocol/host-operations.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { scratchDir } from '../support/scope.ts';

const log = pino({ enabled: false });

test('standard error is private and rotated, and is read across the rotation without escape codes', () => {
  const home = new Home(scratchDir());
  appendErrorLog(home, 'scout', `${'x'.repeat(6_000_000)}\nold\n`, log);
  appendErrorLog(home, 'scout', '\x1b[31mnew\r\n', log);
  expect(statSync(errorLogPath(home, 'scout'))).toMatchObject({ size: 10, mode: 0o100600 });
  expect(readAgentLogs(home, 'scout', { lines: 2 })).toContain('==\nold\nnew\n');
  expect(readAgentLogs(home, 'scout', { lines: 10 }).length).toBeLessThanOrEqual(MAX_RESULT_LENGTH);
});

test('a transcript from after the clock was set back is still the newest', () => {
  const home = new Home(scratchDir());
  const name = transcriptName({ delivery: 'abc', attempt: 1 }, Date.now() + HOUR);
  writePrivate(join(transcriptsDir(home, 'scout'), name), 'before\n');
  openTranscript(home, 'scout', { delivery: 'def', attempt: 1 }, log)('text', 'after');
  expect(readAgentLogs(home, 'scout', { lines: 1 })).toMatch(/text: after$/);
});

test('the newest transcripts are kept, and one is found by the start of its delivery', () => {
  const home = new Home(scratchDir());
  for (let n = 100; n < 305; n++)
    openTranscript(home, 'scout', { delivery: `${n}abc`, attempt: 1 }, log)('text', `turn ${n}`);
  const read = (turn: string) => readAgentLogs(home, 'scout', { lines: 1, turn });
  expect(listTranscripts(transcriptsDir(home, 'scout'))).toHaveLength(200);
  expect(read('304')).toMatch(/^--- delivery 304abc, attempt 1\n.* text: turn 304$/);
  expect(() => read('100')).toThrow('no transcript');
  expect(() => read('30')).toThrow('Give more');
});
