import type { Command } from 'commander';
import { agentsOn } from '../../protocol/hosting.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { hostTable } from '../text/hosts.ts';
import { localClock } from '../text/layout.ts';

async function list(): Promise<void> {
  const wilco = connect();
  const [mine, agents] = await Promise.all([wilco.call('hosts.list', {}), wilco.call('agents.list', {})]);
  const listed = mine.map((host) => ({ ...host, agents: agentsOn(host, agents) }));
  show(listed, (all) => hostTable(all, localClock(wilco.now())));
}

async function remove(name: string): Promise<void> {
  show(await connect().call('hosts.remove', { name }), (host) => [
    `Unpaired ${host.name}. Its key is refused from now on.`,
    ...(host.agents.length > 0
      ? [
          `  Removed with it: ${host.agents.join(', ')}. \`wilco agents add\` makes an agent anew.`,
          '  What waited for them has failed: `wilco retry ID --to AGENT` hands it on.',
        ]
      : []),
  ]);
}

export function register(program: Command): void {
  const hosts = define(program, 'hosts', 'show and unpair my hosts', 'hosts', 'hosts remove old-laptop');
  define(hosts, 'list', 'show my hosts, and the agents on each', 'hosts list').action(list);
  define(hosts, 'remove <name>', 'unpair a host for good, and remove its agents', 'hosts remove old-laptop').action(
    remove,
  );
}
