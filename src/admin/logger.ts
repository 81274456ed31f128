import { fstatSync } from 'node:fs';
import { type Logger, pino } from 'pino';
import { createLineWriter } from './logs.ts';

/**
 * Logs one JSON object per line to standard error. If that is a file, writes to it directly, because Node's own stream
 * would crash the process when the disk is full.
 */
export function createServiceLogger(service: 'relay' | 'host'): Logger {
  const { stderr } = process;
  return pino(
    { base: { part: service, pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime },
    fstatSync(stderr.fd).isFile() ? { write: createLineWriter(stderr.fd) } : stderr,
  );
}
