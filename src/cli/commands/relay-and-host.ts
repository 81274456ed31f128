import { type Command, Option } from 'commander';
import { type AddressOptions, mergeAddress } from '../../admin/address.ts';
import { reportStart } from '../../admin/keeper/ipc.ts';
import { type RunningService, runService, type ServiceContext } from '../../admin/keeper/run-service.ts';
import { Home } from '../../home/home.ts';
import { shareRelaySecret } from '../../home/relay-secret.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { addAddressOptions } from '../address.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { parseHandleArgument, userError } from '../input.ts';
import { show } from '../output.ts';

async function startRelayIn({ home, settings, log }: ServiceContext, changes: AddressOptions): Promise<RunningService> {
  const workspace = home.workspace();
  if (!workspace.relay)
    throw userError(`This home joined ${workspace.url}, and has no relay. Run \`wilco host\` to start its host.`);
  const { owner } = workspace.relay;
  const address = mergeAddress(workspace.relay, changes);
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
    // `--port 0` tries the saved port first, and picks a new port only if the saved one is in use.
    const shouldPickNewPort = changes.port === 0 && error instanceof WilcoError && error.code === 'conflict';
    return shouldPickNewPort ? startRelay({ ...options, port: 0 }) : Promise.reject(error);
  });
  // By default V8 lets garbage grow to three times the live heap before collecting it. This comes after the start,
  // because once a flag has changed V8 refuses all cached bytecode, even Node's own.
  (await import('node:v8')).setFlagsFromString('--heap-growing-percent=30');
  home.saveWorkspace({ ...workspace, url: relay.localUrl, relay: { ...address, port: relay.port, owner } });
  shareRelaySecret(home, relay.localSecret);
  return { url: relay.url, ready: Promise.resolve(), close: relay.close };
}

async function startHostIn(context: ServiceContext): Promise<RunningService> {
  const [{ prepareHost }, { startHost }] = await Promise.all([
    import('../../admin/hosting.ts'),
    import('../../host/host.ts'),
  ]);
  await prepareHost(context.home);
  const host = await startHost({ ...context, bin });
  const { ready, accessEnded } = host;
  return { url: context.home.workspace().url, ready, accessEnded, close: (graceMs) => host.close({ graceMs }) };
}

async function runProcess(
  name: 'relay' | 'host',
  hasKeeper: boolean,
  start: (context: ServiceContext) => Promise<RunningService>,
): Promise<void> {
  const started = runService(new Home(), name, hasKeeper, start);
  if (hasKeeper) return reportStart(started);
  const { url } = await started;
  show({ url, pid: process.pid }, () =>
    name === 'relay' ? `The relay is up at ${url}.` : `The host is up, for ${url}.`,
  );
}

async function host({ kept = false, pair, name }: { kept?: boolean; pair?: string; name?: string }): Promise<void> {
  if (pair !== undefined) await (await import('../../admin/join.ts')).joinAsHost(new Home(), pair, name);
  else if (name !== undefined)
    throw userError('--name works only with --pair, because a host is named when it is paired.');
  await runProcess('host', kept, startHostIn);
}

export function register(program: Command): void {
  const keeperOption = new Option(
    '--kept',
    'a keeper started this process, and expects watchdog pings from it',
  ).hideHelp();
  addAddressOptions(define(program, 'relay', 'run only the relay, in the foreground', 'relay'))
    .addOption(keeperOption)
    .action(({ kept = false, ...changes }: AddressOptions & { kept?: boolean }) =>
      runProcess('relay', kept, (context) => startRelayIn(context, changes)),
    );
  define(program, 'host', 'run only the host, in the foreground', 'host', 'host --pair LINK --name buildbox')
    .option('--pair <link>', 'first pair this home as a host, with a link from `wilco invite --host`')
    .option('--name <name>', "with --pair: the host's name (default: this machine's name)", parseHandleArgument)
    .addOption(keeperOption)
    .action(host);
}
