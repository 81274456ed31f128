import type { Command } from 'commander';
import { agentsOn } from '../../protocol/hosting.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { hostTable } from '../text/hosts.ts';
import { localClock } from '../text/layout.ts';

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

export function register(program: Command): void {
  const hosts = define(program, 'hosts', 'list and unpair your hosts', 'hosts', 'hosts remove old-laptop');
  define(hosts, 'list', 'list your hosts, and the agents on each', 'hosts list').action(list);
  define(hosts, 'remove <name>', 'unpair a host permanently, and remove its agents', 'hosts remove old-laptop').action(
    remove,
  );
}
