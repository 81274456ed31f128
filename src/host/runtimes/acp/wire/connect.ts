// Joins a runtime's pipes to the SDK. Updates bypass the SDK, which silently drops what it cannot parse.
import type { Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import type { Frame } from './frames.ts';
import type { Output } from './read-output.ts';
import { parseUpdate, type Update } from './updates.ts';

export interface Unread {
  /** Whether it may have been a part of the answer, or something that the runtime waits on. */
  isNeeded: boolean;
  /** Undefined if the text does not say. */
  sessionId: string | undefined;
  text: string;
}

export interface OutputListener {
  onUpdate(sessionId: string, update: Update): void;
  onUnread(unread: Unread): void;
}

const SESSION_ID = /"sessionId":\s*"([\w:.-]+)"[,}]/g;

function toUnread(text: string, isNeeded: boolean): Unread {
  const ids = new Set([...text.matchAll(SESSION_ID)].map(([, id]) => id));
  return { isNeeded, sessionId: ids.size === 1 ? [...ids][0] : undefined, text };
}

function notUnderstood(value: unknown): Unread {
  const text = JSON.stringify(value ?? null);
  return toUnread(text, text.includes('"sessionUpdate":"agent_message_chunk"'));
}

/** The SDK would ignore any notification but the protocol's own. */
const isUnknownNotification = ({ id, method }: Frame): boolean =>
  id === undefined && typeof method === 'string' && !method.startsWith('$/');

function passUpdate(params: unknown, listener: OutputListener, log: Logger): void {
  const parsed = parseUpdate(params);
  try {
    if (parsed) {
      listener.onUpdate(parsed.sessionId, parsed.update);
      return;
    }
  } catch (err) {
    log.error({ err }, 'Cannot handle an update from the runtime.');
  }
  listener.onUnread(notUnderstood(params));
}

export function connect(
  stdin: Writable,
  outputs: AsyncIterable<Output>,
  listener: OutputListener,
  log: Logger,
): Stream {
  let isCancelled = false;

  async function pump(sdk: ReadableStreamDefaultController<AnyMessage>): Promise<void> {
    try {
      for await (const output of outputs) {
        if (output.type !== 'frame') listener.onUnread(toUnread(output.text, output.type === 'damaged'));
        else if (output.frame.method === 'session/update') passUpdate(output.frame.params, listener, log);
        else if (isUnknownNotification(output.frame)) listener.onUnread(notUnderstood(output.frame));
        else if (!isCancelled) {
          sdk.enqueue(output.frame as AnyMessage);
          // Lets the SDK act on this frame first, so that what follows the end of a turn is not taken for part of it.
          await setImmediate();
        }
      }
    } catch (err) {
      log.debug({ err }, "The runtime's output was cut off.");
    }
    if (!isCancelled) sdk.close();
  }

  return {
    readable: new ReadableStream({
      start: (sdk) => void pump(sdk),
      cancel() {
        isCancelled = true;
      },
    }),
    writable: new WritableStream({
      write: (message) =>
        new Promise((resolve, reject) => {
          stdin.write(`${JSON.stringify(message)}\n`, (error) => (error ? reject(error) : resolve()));
        }),
    }),
  };
}
