import { fstatSync } from 'node:fs';
import type { Command } from 'commander';
import { startDetachedKeeper } from '../../admin/keeper/detach.ts';
import { stopAll } from '../../admin/keeper/down.ts';
import type { ReadyInfo } from '../../admin/keeper/ipc.ts';
import { reportStart } from '../../admin/keeper/ipc.ts';
import { runKeeper, type UpOptions } from '../../admin/keeper/keeper.ts';
import { Home, howToGetBackIn } from '../../home/home.ts';
import { homeIdentity, isHostOnlyHome } from '../../home/identity.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { addAddressOptions } from '../address.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { parseHandleArgument } from '../input.ts';
import { isJson, note, paint, show, warn } from '../output.ts';

/** Imports the client lazily, so that a detached keeper never has it in memory. */
async function createSignInUrl(home: Home): Promise<string | null> {
  const workspace = home.workspace();
  // A paired host's home has nobody to sign in.
  if (!workspace.relay && isHostOnlyHome(home)) return null;
  const [{ createSignInLink }, { connect }] = await Promise.all([
    import('../../client/sign-in.ts'),
    import('../session.ts'),
  ]);
  try {
    const identity = homeIdentity(home);
    return await createSignInLink(connect(identity), identity.key);
  } catch (error) {
    const isLost = error instanceof WilcoError && (error.reason === 'replaced' || error.code === 'key_error');
    warn(isLost ? `The key in ${home.dir} no longer works. ${howToGetBackIn(workspace)}` : messageOf(error));
    return null;
  }
}

async function showStarted(home: Home, { url, firstRun, hostError }: ReadyInfo, detached: boolean): Promise<void> {
  const { relay } = home.workspace();
  const title = relay ? `Wilco is up at ${url}` : `Your host is up, for the workspace at ${url}`;
  const isNewAndReady = firstRun && !hostError;
  const suggestion = isNewAndReady ? 'wilco ask doctor "How are things?"' : 'wilco status';
  // A service's output goes to a log file, which must not contain a sign-in link.
  const isLogged = fstatSync(process.stdout.fd).isFile();
  show({ url, signInUrl: await createSignInUrl(home), hostError }, ({ signInUrl }) => [
    paint('bold', `${title}.`) + (firstRun ? ` You are ${relay?.owner.name}, its owner.` : ''),
    ...(signInUrl
      ? [
          `  Sign in to the web app${isLogged ? ': wilco open' : ` with this link (it works once, within ten minutes): ${signInUrl}`}`,
        ]
      : []),
    `  ${detached ? 'Try' : 'In another terminal, try'}: ${suggestion}`,
    ...(isNewAndReady
      ? ['  Then add a coding agent, in a git repository: wilco agents add scout --runtime claude --worktree']
      : []),
    `  ${detached ? 'Run `wilco down`' : 'Press Ctrl-C'} to stop it. The logs are in ${home.path('logs')}.`,
  ]);
  if (hostError && !isJson()) warn(`No host is running, so agents on this machine are offline. ${hostError}`);
}

async function up({ detach: detached = false, ...options }: UpOptions & { detach?: boolean }): Promise<void> {
  const home = new Home();
  const ready = await (detached ? startDetachedKeeper(home, bin, options) : runKeeper(home, bin, options, note));
  await showStarted(home, ready, detached);
  if (ready.firstRun) await (await import('../recovery-code.ts')).offerRecoveryCode(home);
}

async function down({ now = false }: { now?: boolean }): Promise<void> {
  const home = new Home();
  const ended = await stopAll(home, now);
  show({ ended }, () => (ended.length > 0 ? 'Wilco is down.' : `Nothing was running in ${home.dir}.`));
}

const addUpOptions = (command: Command): Command =>
  addAddressOptions(command)
    .option('--name <handle>', 'on the first run: your handle (default: your user name)', parseHandleArgument)
    .option('--key-file <file>', 'on the first run: use an existing secret key from this file');

export function register(program: Command): void {
  addUpOptions(
    define(
      program,
      'up',
      'start a relay and a host, and keep them running; the first run creates the workspace',
      'up --detach',
      'up --listen 0.0.0.0 --url https://chat.example.com',
    ),
  )
    .option('--detach', 'run in the background')
    .action(up);
  // The process that `up --detach` leaves running.
  addUpOptions(program.command('keeper', { hidden: true })).action((options: UpOptions) =>
    reportStart(runKeeper(new Home(), bin, options)),
  );
  define(
    program,
    'down',
    'stop everything that runs in this home; running turns get ten seconds to finish',
    'down',
    'down --now',
  )
    .option('--now', 'stop running turns immediately; they run again after the next start')
    .action(down);
}
