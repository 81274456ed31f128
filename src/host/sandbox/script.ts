// The shell script that runs first inside a sandbox, and then becomes the command.
import { dirname } from 'node:path';
import { quote, SHELL } from '../runtimes/process/shell.ts';
import type { FileAccess } from './file-access.ts';
import type { Forward } from './network.ts';
import { ancestorsOf, isWithinAny } from './paths.ts';

/** The script travels in this variable, since it holds secrets and anyone can read a command line. */
export const SCRIPT_VARIABLE = 'WILCO_SANDBOX_SCRIPT';

export interface ScriptOptions {
  cwd: string;
  variables: NodeJS.ProcessEnv;
  access: FileAccess;
  forwards: Forward[];
  /** The proxy's address inside the sandbox, with its login. */
  proxy: URL;
}

const SCRATCH_FOLDERS = ['/tmp', '/var/tmp'];
const LISTEN_TRIES = 500;

/**
 * A hidden folder is an empty one in memory. Links on the way to what is opened must be made again there, and a write
 * there should fail rather than be lost.
 */
function arrangeHiddenFolders({ hidden, readable, writable, links }: FileAccess): string[] {
  const opened = [...readable, ...writable];
  const parents = [...opened, ...links.map(([link]) => link)].flatMap(ancestorsOf);
  const standIns = [...new Set([...hidden, ...parents])].filter(
    (it) => isWithinAny(hidden, it) && !isWithinAny(opened, it) && !SCRATCH_FOLDERS.includes(it),
  );
  const folders = [...SCRATCH_FOLDERS, ...new Set(links.map(([link]) => dirname(link)))];
  return [
    `mkdir -p ${folders.map(quote).join(' ')} 2>/dev/null`,
    ...links.map(([link, target]) => `ln -sn ${quote(target)} ${quote(link)} 2>/dev/null`),
    `chmod a-w ${standIns.map(quote).join(' ')} 2>/dev/null`,
  ];
}

/** The listeners start in the background, and a quick command would find none. */
function startForwards(forwards: Forward[], { port: proxyPort, username, password }: URL): string[] {
  const viaProxy = `proxyport=${proxyPort},proxyauth=${username}:${password}`;
  const listeners = forwards.map(({ host, port }) => {
    const ends = [`TCP4-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr`, `PROXY:127.0.0.1:${host}:${port},${viaProxy}`];
    return `(socat ${ends.map((end) => quote(`${end},nodelay`)).join(' ')} </dev/null >/dev/null 2>&1 &)`;
  });
  const waits = [Number(proxyPort), ...forwards.map(({ port }) => port)].map((port) => {
    const isListening = `grep -qsi ':${port.toString(16).padStart(4, '0')} 0*:0000 0A' /proc/net/tcp /proc/net/tcp6`;
    return `for _ in {1..${LISTEN_TRIES}}; do ${isListening} && break; sleep 0.01; done`;
  });
  return [...listeners, ...waits];
}

export const isLinuxRoot = (): boolean => process.platform === 'linux' && process.getuid?.() === 0;

/** The library leaves root all capabilities within the sandbox. The program is found before the agent's PATH applies. */
const DROP_CAPABILITIES = 'set -- "$(command -v setpriv || echo setpriv)" --bounding-set=-all --inh-caps=-all';

/** A line for `bash`, which the sandbox starts. */
export function buildScript(command: string, { cwd, variables, access, forwards, proxy }: ScriptOptions): string {
  const exports = Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : quote(`${name}=${value}`),
  );
  // On macOS the sandbox refuses a path or a connection, and replaces neither the folders nor the network.
  const isLinux = process.platform === 'linux';
  return [
    `unset ${SCRIPT_VARIABLE}`,
    ...(isLinux ? [...arrangeHiddenFolders(access), ...startForwards(forwards, proxy)] : []),
    ...(isLinuxRoot() ? [DROP_CAPABILITIES] : []),
    `cd ${quote(cwd)} || exit`,
    `export ${exports.join(' ')}`,
    `exec "$@" ${SHELL} -c ${quote(command)}`,
  ].join('\n');
}
