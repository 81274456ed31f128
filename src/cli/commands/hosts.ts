import type { Command } from 'commander';
import { Home } from '../../home/home.ts';
import { agentsOn } from '../../protocol/hosting.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { parseHandleArgument } from '../input.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { hostTable } from '../text/hosts.ts';
import { localClock } from '../text/layout.ts';
import { registerConfirm } from './hosts-confirm.ts';

async function list(): Promise<void> {
  const wilco = connect();
  const [hosts, agents] = await Promise.all([wilco.call('hosts.list', {}), wilco.call('agents.list', {})]);
  const withAgents = hosts.map((host) => ({ ...host, agents: agentsOn(host, agents) }));
  show(withAgents, (all) => hostTable(all, localClock(wilco.now())));
}

async function remove(name: string): Promise<void> {
  show(await connect().call('hosts.remove', { name }), (host) => [
    `Unpaired ${host.name}. Its key is refused from now on.`,
    ...(host.agents.length > 0
      ? [
          `  Removed with it: ${host.agents.join(', ')}. Run \`wilco agents add\` to create an agent again.`,
          '  Their open deliveries have failed. Run `wilco retry ID --to AGENT` to send one to another agent.',
        ]
      : []),
  ]);
}

async function pair(link: string | undefined, { name }: { name?: string }): Promise<void> {
  const home = new Home();
  const { pairMachine, startPairedHost } = await import('../../admin/pair-machine.ts');
  await pairMachine(home, link, name);
  show({ url: home.workspace().url, pid: await startPairedHost(home, bin) }, ({ url, pid }) => [
    `Paired this machine as a host of ${url}.`,
    pid === null
      ? '  Run `wilco host` to start it.'
      : '  It is running in the background. To start it at every login, run `wilco down && wilco service install`.',
    '  Next, add an agent in the web app, or with `wilco agents add`.',
  ]);
}

export function register(program: Command): void {
  const hosts = define(program, 'hosts', 'list, pair and unpair your hosts', 'hosts', 'hosts remove old-laptop');
  define(hosts, 'list', 'list your hosts, and the agents on each', 'hosts list').action(list);
  define(
    hosts,
    'pair [link]',
    'pair this machine as a host, and run it in the background; with your own key here, it needs no link',
    'hosts pair LINK --name buildbox',
    'hosts pair',
  )
    .option('--name <name>', "the host's name (default: this machine's name)", parseHandleArgument)
    .action(pair);
  registerConfirm(hosts);
  define(hosts, 'remove <name>', 'unpair a host permanently, and remove its agents', 'hosts remove old-laptop').action(
    remove,
  );
}
