// The hook's client for the host's local socket. Other callers use home/socket.ts, which is too slow to load here.
import type { Socket } from 'node:net';

const { mkdtempSync, rmSync, symlinkSync } = process.getBuiltinModule('node:fs');
const { basename, dirname, join, resolve } = process.getBuiltinModule('node:path');

/** The hook's output and exit code. */
export interface HookResult {
  stdout: string;
  stderr: string;
  code: number;
}

export const NO_OUTPUT: HookResult = { stdout: '', stderr: '', code: 0 };

/** `unreachable` is a message for the user about why no host replied. */
export type HostReply = { result: HookResult } | { failure: { message: string } } | { unreachable: string };

const MAX_SOCKET_PATH_BYTES = 100;
const NOT_RUNNING_CODES = ['ENOENT', 'ECONNREFUSED'];

/** A file in the home's `run` folder. */
export function runPath(name: string): string {
  const home = process.env.WILCO_HOME || '~/.wilco';
  const expanded = home.replace(/^~(?=\/|$)/, () => process.getBuiltinModule('node:os').homedir());
  return resolve(expanded, 'run', name);
}

/** A local socket connects or fails before `connect` returns, so the temporary symlink can be removed right away. */
function connectTo(path: string): Socket {
  const { connect } = process.getBuiltinModule('node:net');
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return connect(path);
  const tempDir = mkdtempSync('/tmp/wilco-');
  try {
    symlinkSync(dirname(path), join(tempDir, 'run'));
    return connect(join(tempDir, 'run', basename(path)));
  } finally {
    rmSync(tempDir, { recursive: true });
  }
}

function exchange(request: string, timeoutMs: number): Promise<string> {
  return new Promise((resolveReply, reject) => {
    const chunks: Buffer[] = [];
    const socket = connectTo(runPath('host.sock'));
    socket
      .setTimeout(timeoutMs, () => socket.destroy(new Error(`no reply in ${timeoutMs / 1000} s`)))
      .on('data', (chunk) => chunks.push(chunk))
      .on('end', () => resolveReply(Buffer.concat(chunks).toString()))
      .on('error', reject)
      .end(request);
  });
}

/** Without `timeoutMs`, waits for as long as the host keeps the connection open. */
export async function callHost(request: string, timeoutMs = 0): Promise<HostReply> {
  try {
    const text = await exchange(request, timeoutMs);
    if (text === '') throw new Error('the connection closed');
    return JSON.parse(text);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    return NOT_RUNNING_CODES.includes(code)
      ? { unreachable: 'Wilco is not running, so nobody can reach this chat. Start it with `wilco up --detach`.' }
      : {
          unreachable: `Wilco's host does not answer (${message}), so this chat may not have joined. Run \`wilco doctor\`.`,
        };
  }
}
