// The owner's side of adding an agent to a host on another machine. The host gets a signature, never the owner's key.
import { placeAgent } from '../client/hosting.ts';
import type { Wilco } from '../client/wilco.ts';
import type { PrepareRequest } from '../host/commands/host-commands.ts';
import type { ProgressOptions } from '../host/provision/adapters.ts';
import { checkRemoteChanges } from '../host/provision/choices.ts';
import type { AgentView, HostView } from '../protocol/shapes.ts';

export async function placeAgentOnHost(
  wilco: Wilco,
  host: HostView,
  preparation: PrepareRequest,
  watch: ProgressOptions,
): Promise<AgentView> {
  const { name } = preparation.changes;
  // The host checks the changes too, but by then the relay would have stored an environment variable's value.
  checkRemoteChanges(preparation.changes);
  watch.onProgress(
    `${host.name} is finding ${name}'s runtime, installing anything missing, and checking that it starts`,
  );
  return placeAgent(wilco, host.pubkey, preparation, watch.onWarning);
}
