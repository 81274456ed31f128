import { fstatSync } from 'node:fs';
import { type Logger, pino } from 'pino';
import { lineWriter } from './logs.ts';

/** One JSON object a line, on standard error. Node's own stream would end the process when that is a file with no room. */
export function partLogger(part: 'relay' | 'host'): Logger {
  const { stderr } = process;
  return pino(
    { base: { part, pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime },
    fstatSync(stderr.fd).isFile() ? { write: lineWriter(stderr.fd) } : stderr,
  );
}
