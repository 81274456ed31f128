// The messages that a child process sends to its parent over Node's IPC channel.
import type { ChildProcess } from 'node:child_process';
import { type ErrorBody, messageOf, WilcoError } from '../../protocol/errors.ts';

/** How often a service pings the keeper's watchdog. */
export const WATCHDOG_PING_MS = 500;

export interface ReadyInfo {
  url: string;
  firstRun?: boolean;
  /** Why the relay is running without its host. */
  hostError?: string;
}

/** `pulse` is the watchdog ping. Keep these values: a running keeper may be an older version than its children. */
export type IpcMessage = { type: 'ready'; ready: ReadyInfo } | { type: 'failed'; error: ErrorBody } | { type: 'pulse' };

/** Resolves once the message is sent, or at once if the parent is gone. */
export const sendToParent = (message: IpcMessage): Promise<unknown> =>
  new Promise((resolve) => (process.connected ? process.send?.(message, resolve) : resolve(undefined)));

/** Reports to the parent whether startup succeeded. Exits the process if startup failed. */
export async function reportStart(starting: Promise<ReadyInfo>): Promise<void> {
  try {
    await sendToParent({ type: 'ready', ready: await starting });
  } catch (thrown) {
    const error = thrown instanceof WilcoError ? thrown : new WilcoError('error', messageOf(thrown));
    console.error(thrown instanceof WilcoError ? thrown.message : thrown);
    await sendToParent({ type: 'failed', error: error.toJSON() });
    process.exit(1);
  }
}

/** The child exited during startup without reporting an error. */
export class UnexpectedExitError extends WilcoError {}

export const describeExit = ({ exitCode, signalCode }: ChildProcess): string =>
  signalCode ? `was killed by ${signalCode}` : `exited with code ${exitCode}`;

/** Waits for a child's `ready` message. If the child fails, it has exited by the time this rejects. */
export function waitUntilReady(child: ChildProcess, name: string, logPath: string): Promise<ReadyInfo> {
  return new Promise((resolve, reject) => {
    let failure: WilcoError | undefined;
    child.on('message', (message: IpcMessage) => {
      if (message.type === 'ready') resolve(message.ready);
      if (message.type === 'failed') failure = new WilcoError(message.error.error, message.error.message);
    });
    child.on('error', reject);
    child.once('close', () => {
      reject(
        failure ??
          new UnexpectedExitError('error', `The ${name} ${describeExit(child)} during startup. See ${logPath}.`),
      );
    });
  });
}

/** Converts options to command-line flags: `{ keyFile: 'k' }` becomes `--key-file=k`. */
export const toFlags = (options: object): string[] =>
  Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}=${value}`],
  );
