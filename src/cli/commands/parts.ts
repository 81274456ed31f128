import { type Command, Option } from 'commander';
import { type Address, addressOf } from '../../admin/address.ts';
import { reportStart } from '../../admin/keeper/ipc.ts';
import { type PartContext, type Running, runPart } from '../../admin/keeper/run-part.ts';
import { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { addressOptions } from '../address.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { newHandle, refuse } from '../input.ts';
import { show } from '../output.ts';

async function startRelayIn({ home, settings, log }: PartContext, changes: Address): Promise<Running> {
  const workspace = home.workspace();
  if (!workspace.relay)
    throw refuse(`This home joined ${workspace.url}, and has no relay. \`wilco host\` runs its host.`);
  const { owner } = workspace.relay;
  const address = addressOf(workspace.relay, changes);
  // Left to itself, V8 lets garbage grow to three times what is in use before it collects any.
  (await import('node:v8')).setFlagsFromString('--heap-growing-percent=30');
  const { startRelay } = await import('../../relay/relay.ts');
  const { timers, rate, database, reserve, origins, metricsToken } = settings;
  const options = {
    ...address,
    key: home.key('relay'),
    owner,
    database,
    reserve,
    timers,
    rate,
    origins,
    metricsToken,
    log,
  };
  const relay = await startRelay(options).catch((error: unknown) => {
    // `--port 0` prefers the kept port, and picks anew only if that has been taken since.
    const picksAnew = changes.port === 0 && error instanceof WilcoError && error.code === 'conflict';
    return picksAnew ? startRelay({ ...options, port: 0 }) : Promise.reject(error);
  });
  home.saveWorkspace({ ...workspace, url: relay.localUrl, relay: { ...address, port: relay.port, owner } });
  return { url: relay.url, ready: Promise.resolve(), close: relay.close };
}

async function startHostIn(context: PartContext): Promise<Running> {
  const [{ prepareHost }, { startHost }] = await Promise.all([
    import('../../admin/hosting.ts'),
    import('../../host/host.ts'),
  ]);
  await prepareHost(context.home);
  const host = await startHost({ ...context, bin });
  return { url: context.home.workspace().url, ready: host.ready, close: (graceMs) => host.close({ graceMs }) };
}

async function run(
  part: 'relay' | 'host',
  kept: boolean,
  start: (context: PartContext) => Promise<Running>,
): Promise<void> {
  const started = runPart(new Home(), part, kept, start);
  if (kept) return reportStart(started);
  const { url } = await started;
  show({ url, pid: process.pid }, () =>
    part === 'relay' ? `The relay is up at ${url}.` : `The host is up, for ${url}.`,
  );
}

async function host({ kept = false, pair, name }: { kept?: boolean; pair?: string; name?: string }): Promise<void> {
  if (pair !== undefined) await (await import('../../admin/join.ts')).joinAsHost(new Home(), pair, name);
  else if (name !== undefined) throw refuse('--name goes with --pair, since a host is named when it is paired.');
  await run('host', kept, startHostIn);
}

export function register(program: Command): void {
  const keptOption = new Option('--kept', 'a keeper started this, and listens for its pulse').hideHelp();
  addressOptions(define(program, 'relay', 'run the relay alone, in the foreground', 'relay'))
    .addOption(keptOption)
    .action(({ kept = false, ...changes }: Address & { kept?: boolean }) =>
      run('relay', kept, (context) => startRelayIn(context, changes)),
    );
  define(program, 'host', 'run the host alone, in the foreground', 'host', 'host --pair LINK --name buildbox')
    .option('--pair <link>', 'first make this home a host, by a link from `wilco invite --host`')
    .option('--name <name>', "with --pair: the host's name (default: this machine's)", newHandle)
    .addOption(keptOption)
    .action(host);
}
