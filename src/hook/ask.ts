// The hook's end of the host's local socket. home/socket.ts is the other callers', and too heavy to load here.
import type { Socket } from 'node:net';

const { mkdtempSync, rmSync, symlinkSync } = process.getBuiltinModule('node:fs');
const { basename, dirname, join, resolve } = process.getBuiltinModule('node:path');

/** What to print, and to exit with. */
export interface Outcome {
  stdout: string;
  stderr: string;
  code: number;
}

export const SILENCE: Outcome = { stdout: '', stderr: '', code: 0 };

/** `away` tells the user why no host replied. */
export type Reply = { result: Outcome } | { failure: { message: string } } | { away: string };

const LONGEST_PATH = 100;
const NOBODY_LISTENS = ['ENOENT', 'ECONNREFUSED'];

/** A file in the home's `run` folder. */
export function runPath(name: string): string {
  const home = process.env.WILCO_HOME || '~/.wilco';
  const expanded = home.replace(/^~(?=\/|$)/, () => process.getBuiltinModule('node:os').homedir());
  return resolve(expanded, 'run', name);
}

/** A local socket connects, or fails to, before `connect` returns, so a detour is needed no longer than that. */
function connectTo(path: string): Socket {
  const { connect } = process.getBuiltinModule('node:net');
  if (Buffer.byteLength(path) <= LONGEST_PATH) return connect(path);
  const detour = mkdtempSync('/tmp/wilco-');
  try {
    symlinkSync(dirname(path), join(detour, 'run'));
    return connect(join(detour, 'run', basename(path)));
  } finally {
    rmSync(detour, { recursive: true });
  }
}

function exchange(request: string, patience: number): Promise<string> {
  return new Promise((settle, reject) => {
    const chunks: Buffer[] = [];
    const socket = connectTo(runPath('host.sock'));
    socket
      .setTimeout(patience, () => socket.destroy(new Error(`no reply in ${patience / 1000} s`)))
      .on('data', (chunk) => chunks.push(chunk))
      .on('end', () => settle(Buffer.concat(chunks).toString()))
      .on('error', reject)
      .end(request);
  });
}

/** With no `patience` it waits for as long as the host keeps the connection. */
export async function ask(request: string, patience = 0): Promise<Reply> {
  try {
    const text = await exchange(request, patience);
    if (text === '') throw new Error('it hung up');
    return JSON.parse(text);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    return NOBODY_LISTENS.includes(code)
      ? { away: 'Wilco is not running, so nobody can reach this chat. Start it with `wilco up --detach`.' }
      : { away: `Wilco's host does not answer (${message}), so this chat may not have joined. Run \`wilco doctor\`.` };
  }
}
