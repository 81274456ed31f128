// What a child tells the process that started it, over Node's IPC channel.
import type { ChildProcess } from 'node:child_process';
import { type ErrorBody, messageOf, WilcoError } from '../../protocol/errors.ts';

/** Milliseconds between a kept part's signs of life. */
export const PULSE = 500;

export interface Ready {
  url: string;
  firstRun?: boolean;
}

export type News = { type: 'ready'; ready: Ready } | { type: 'failed'; error: ErrorBody } | { type: 'pulse' };

/** Resolves once the news is sent, or the parent has gone and there is nobody to tell. */
export const tell = (news: News): Promise<unknown> =>
  new Promise((resolve) => (process.connected ? process.send?.(news, resolve) : resolve(undefined)));

/** Tells the parent how starting went. A child that has failed exits. */
export async function reportStart(starting: Promise<Ready>): Promise<void> {
  try {
    await tell({ type: 'ready', ready: await starting });
  } catch (thrown) {
    const error = thrown instanceof WilcoError ? thrown : new WilcoError('error', messageOf(thrown));
    console.error(thrown instanceof WilcoError ? thrown.message : thrown);
    await tell({ type: 'failed', error: error.toJSON() });
    process.exit(1);
  }
}

/** A child that died without a word, unlike one that said why it could not start. */
export class SilentDeath extends WilcoError {}

export const describeExit = ({ exitCode, signalCode }: ChildProcess): string =>
  signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode}`;

/** Waits for a child's word that it is ready. If it fails, it has exited by the time this rejects. */
export function untilReady(child: ChildProcess, name: string, logPath: string): Promise<Ready> {
  return new Promise((resolve, reject) => {
    let failure: WilcoError | undefined;
    child.on('message', (news: News) => {
      if (news.type === 'ready') resolve(news.ready);
      if (news.type === 'failed') failure = new WilcoError(news.error.error, news.error.message);
    });
    child.on('error', reject);
    child.once('close', () => {
      reject(failure ?? new SilentDeath('error', `The ${name} ${describeExit(child)} as it started. See ${logPath}.`));
    });
  });
}

/** Options as the arguments that would give them. */
export const toFlags = (options: object): string[] =>
  Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}=${value}`],
  );
