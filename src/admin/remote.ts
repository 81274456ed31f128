// The owner's side of adding an agent to a host on another machine. Only a signature goes there.
import { placeAgent } from '../client/hosting.ts';
import type { Wilco } from '../client/wilco.ts';
import type { Preparation } from '../host/commands/host-commands.ts';
import type { Watch } from '../host/provision/adapters.ts';
import { checkFromElsewhere } from '../host/provision/choices.ts';
import type { AgentView, HostView } from '../protocol/shapes.ts';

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
