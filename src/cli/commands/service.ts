import type { Command } from 'commander';
import { installSystemService, removeSystemService } from '../../admin/system-service.ts';
import { Home } from '../../home/home.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { isJson, show, warn } from '../output.ts';

async function install(): Promise<void> {
  show(await installSystemService(new Home(), bin), ({ name, path, advice }) => [
    `Installed and started the service ${name} (${path}), with this shell's PATH.`,
    `${advice} The service does not get this shell's API keys. Set them with \`wilco agents add --env\`.`,
  ]);
}

async function remove(): Promise<void> {
  const result = await removeSystemService(new Home());
  show(result, ({ name, removed }) =>
    removed ? `Stopped and removed the service ${name}.` : 'No service is installed for this home.',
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
  define(service, 'remove', 'stop and remove the service; the workspace is not deleted', 'service remove').action(
    remove,
  );
}
