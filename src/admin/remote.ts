// The owner's side of adding an agent to a host on another machine. Only a signature goes there.
import { placeAgent } from '../client/hosting.ts';
import type { Wilco } from '../client/wilco.ts';
import type { Watch } from '../host/adapters.ts';
import { checkFromElsewhere } from '../host/choices.ts';
import type { Preparation } from '../host/host-commands.ts';
import { WilcoError } from '../protocol/errors.ts';
import { didYouMean } from '../protocol/nearest.ts';
import type { AgentView, HostView } from '../protocol/shapes.ts';

/** One of the caller's hosts, by its name or its public key. */
export async function findHost(wilco: Wilco, name: string): Promise<HostView> {
  const hosts = await wilco.call('hosts.list', {});
  const host = hosts.find((it) => it.name === name.toLowerCase() || it.pubkey === name);
  if (host) return host;
  const names = hosts.map((it) => it.name);
  const mend = '`wilco hosts` lists yours, and `wilco invite --host` pairs another.';
  throw new WilcoError('not_found', `You have no host ${name}.${didYouMean(name, names)} ${mend}`);
}

export async function placeOn(
  wilco: Wilco,
  host: HostView,
  preparation: Preparation,
  watch: Watch,
): Promise<AgentView> {
  const { name } = preparation.changes;
  // The host refuses these too, but by then the relay would have stored a variable's value.
  checkFromElsewhere(preparation.changes);
  watch.onProgress(`${host.name} is finding ${name}'s runtime, installing what it lacks, and starting it once`);
  return placeAgent(wilco, host.pubkey, preparation);
}
