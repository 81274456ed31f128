import { Transport } from '../client/transport.ts';
import type { AgentShell } from '../home/agent-shell.ts';
import type { Home } from '../home/home.ts';
import { HostLink } from '../home/host-link.ts';
import { readHostTrouble } from '../home/host-trouble.ts';
import { homeIdentity, isHostAlone, keyedIdentity } from '../home/identity.ts';
import { holderOf, type PartName } from '../home/lock.ts';
import { WilcoError } from '../protocol/errors.ts';
import { API_PATH } from '../protocol/http.ts';
import type { Output } from '../protocol/operations/index.ts';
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

interface Asker {
  home: Home;
  url: string;
  pubkey: string;
  /** If it is known without the relay. */
  name?: string;
  source: string;
  asHost?: boolean;
  me(): Promise<Output<'me'>>;
}

function askerIn(home: Home, shell: AgentShell | undefined): Asker {
  if (shell)
    return { ...shell, url: shell.home.workspace().url, me: () => new HostLink(shell, PATIENCE).call('me', {}) };
  const asHost = isHostAlone(home);
  const identity = asHost ? homeIdentity(home, 'host') : keyedIdentity(home);
  const transport = new Transport(identity);
  const me = (): Promise<Output<'me'>> => transport.post(`${API_PATH}/me`, () => ({}), { timeoutMs: PATIENCE });
  return { home, url: transport.url, pubkey: identity.key.pubkey, source: identity.source, asHost, me };
}

/** What runs in a home, and what the relay says if it answers. */
export async function readStatus(given: Home, shell: AgentShell | undefined): Promise<Status> {
  const { home, url, pubkey, name, source, asHost, me } = askerIn(given, shell);
  const kept = home.findWorkspace();
  const reply = await me().catch((error: unknown) => (error instanceof WilcoError ? error : Promise.reject(error)));
  const [answer, failure] = reply instanceof WilcoError ? [undefined, reply] : [reply, undefined];

  const part = (name: PartName): { pid: number | null } => ({ pid: holderOf(home, name)?.pid ?? null });
  const [keeper, relay, host] = [part('keeper'), part('relay'), part('host')];
  // A host is no member, so a refusal is all the answer that it can get.
  const warnings = failure && (!asHost || failure.retryable) ? [failure.message] : [];
  if (answer?.diskTrouble) warnings.push(`Messages are refused: ${answer.diskTrouble}`);
  if (answer && kept?.relay && host.pid === null) {
    warnings.push('No host is running here, so mentions of its agents are held. `wilco host` runs one.');
  }
  const trouble = answer && host.pid !== null ? readHostTrouble(home) : null;
  if (trouble) warnings.push(`The host runs, but its agents are offline, as its heartbeats fail: ${trouble}`);
  const owner = kept?.relay?.owner;
  return {
    url: answer?.url ?? kept?.relay?.url ?? url,
    workspace: answer?.workspace ?? kept?.pubkey ?? null,
    reachable: failure?.code !== 'network_error',
    me: { name: answer?.me.name ?? name ?? (owner?.pubkey === pubkey ? owner.name : null), pubkey },
    identity: source,
    home: home.dir,
    keeper,
    relay,
    host,
    warnings,
  };
}
