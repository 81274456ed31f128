import type { Command } from 'commander';
import { installService, removeService } from '../../admin/service.ts';
import { Home } from '../../home/home.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { isJson, show, warn } from '../output.ts';

async function install(): Promise<void> {
  show(await installService(new Home(), bin), ({ name, path, advice }) => [
    `Installed and started the service ${name} (${path}), with this shell's PATH.`,
    `${advice} Keys for providers that only this shell has are not carried over: give them by \`agents add --env\`.`,
  ]);
}

async function remove(): Promise<void> {
  const result = await removeService(new Home());
  show(result, ({ name, removed }) =>
    removed ? `Ended and removed the service ${name}.` : 'No service is installed for this home.',
  );
  if (!isJson()) warn(...result.warnings);
}

export function register(program: Command): void {
  const service = define(
    program,
    'service',
    'run `wilco up` as a systemd user unit or a launchd agent',
    'service install',
  );
  define(service, 'install', "start Wilco now and at every login, with this shell's PATH", 'service install').action(
    install,
  );
  define(service, 'remove', 'end the service and remove it; the workspace stays', 'service remove').action(remove);
}
