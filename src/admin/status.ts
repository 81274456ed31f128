import { Transport } from '../client/transport.ts';
import type { Home } from '../home/home.ts';
import { homeIdentity, isHostAlone, readIdentity } from '../home/identity.ts';
import { holderOf, type PartName } from '../home/lock.ts';
import { WilcoError } from '../protocol/errors.ts';
import { API_PATH, type Output } from '../protocol/operations.ts';
import { SECOND } from '../protocol/time.ts';

export interface Status extends Record<PartName, { pid: number | null }> {
  url: string;
  workspace: string | null;
  reachable: boolean;
  me: { name: string | null; pubkey: string };
  /** Where the identity came from. */
  identity: string;
  home: string;
  warnings: string[];
}

/** `status` is what people run when the relay hangs. */
const PATIENCE = 5 * SECOND;

/** What runs in a home, and what the relay says if it answers. */
export async function readStatus(home: Home): Promise<Status> {
  const asHost = isHostAlone(home);
  const identity = asHost ? homeIdentity(home, 'host') : readIdentity(home);
  const { pubkey } = identity.key;
  const kept = home.findWorkspace();
  const transport = new Transport(identity);
  const reply = await transport
    .post<Output<'me'>>(`${API_PATH}/me`, () => ({}), { timeoutMs: PATIENCE })
    .catch((error: unknown) => (error instanceof WilcoError ? error : Promise.reject(error)));
  const [answer, failure] = reply instanceof WilcoError ? [undefined, reply] : [reply, undefined];

  const part = (name: PartName): { pid: number | null } => ({ pid: holderOf(home, name)?.pid ?? null });
  const [keeper, relay, host] = [part('keeper'), part('relay'), part('host')];
  // A host is no member, so a refusal is all the answer that it can get.
  const warnings = failure && (!asHost || failure.retryable) ? [failure.message] : [];
  if (answer && kept?.relay && host.pid === null) {
    warnings.push('No host is running here, so mentions of its agents are held. `wilco host` runs one.');
  }
  const owner = kept?.relay?.owner;
  return {
    url: answer?.url ?? kept?.relay?.url ?? transport.url,
    workspace: answer?.workspace ?? kept?.pubkey ?? null,
    reachable: failure?.code !== 'network_error',
    me: { name: answer?.me.name ?? (owner?.pubkey === pubkey ? owner.name : null), pubkey },
    identity: identity.source,
    home: home.dir,
    keeper,
    relay,
    host,
    warnings,
  };
}
