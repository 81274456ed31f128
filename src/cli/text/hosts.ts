import { confirmOnHost } from '../../protocol/confirmation.ts';
import type { Clock } from '../../protocol/explain.ts';
import type { HostView } from '../../protocol/shapes.ts';
import { paint } from '../output.ts';
import { headings, table } from './layout.ts';

function formatHostStatus({ online, silentSince }: HostView, clock: Clock): string {
  if (online) return paint('green', 'online');
  return paint('red', 'offline') + (silentSince === null ? '' : ` since ${clock.format(silentSince)}`);
}

export function hostTable(hosts: Array<HostView & { agents: string[] }>, clock: Clock): string[] {
  if (hosts.length === 0)
    return [
      'You have no hosts yet. Run `wilco up` to start one here, or `wilco invite --host` to pair another machine.',
    ];
  const waiting = new Set(hosts.flatMap(({ name, awaitsConfirmation }) => (awaitsConfirmation ? name : [])));
  return [
    ...table([
      headings('HOST', 'STATUS', 'AGENTS'),
      ...hosts.map((host) => [host.name, formatHostStatus(host, clock), host.agents.join(', ')]),
    ]),
    ...[...waiting].map((name) =>
      paint('yellow', `${name} does not obey your new key yet. Run ${confirmOnHost(name)}.`),
    ),
  ];
}
