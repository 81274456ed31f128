import { fstatSync } from 'node:fs';
import { type Logger, pino } from 'pino';
import { lineWriter } from './logs.ts';

/**
 * Logs one JSON object per line to standard error. If that is a file, writes to it directly, because Node's own stream
 * would crash the process when the disk is full.
 */
export function partLogger(service: 'relay' | 'host'): Logger {
  const { stderr } = process;
  return pino(
    { base: { part: service, pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime },
    fstatSync(stderr.fd).isFile() ? { write: lineWriter(stderr.fd) } : stderr,
  );
}
