import { Transport } from '../client/transport.ts';
import type { AgentShell } from '../home/agent-shell.ts';
import type { Home, Workspace } from '../home/home.ts';
import { readHostError } from '../home/host-error.ts';
import { HostLink } from '../home/host-link.ts';
import { readAgentRemovals, readHostRefusal } from '../home/host-stops.ts';
import { findLostKeyAdvice, homeIdentity, isHostOnlyHome, readKeyIdentity } from '../home/identity.ts';
import { findLockHolder, type ProcessName } from '../home/lock.ts';
import { readPairing, unconfirmedKeyIn } from '../home/pairing.ts';
import { hasAccessEnded } from '../host/link/access.ts';
import { WilcoError } from '../protocol/errors.ts';
import { API_PATH } from '../protocol/http.ts';
import type { Output } from '../protocol/operations/index.ts';
import { SECOND } from '../protocol/time.ts';
import { hasRecoveryCode } from './account/recovery.ts';
import { logPath } from './logs.ts';

export interface Status extends Record<ProcessName, { pid: number | null }> {
  url: string;
  workspace: string | null;
  reachable: boolean;
  me: { name: string | null; pubkey: string };
  /** Null unless the caller is a person, and the relay answers. */
  hasRecoveryCode: boolean | null;
  /** Where the identity came from. */
  identity: string;
  /** Whether the caller is in a sandbox. If so, the home and the pids cannot be seen, and every pid is null. */
  sandbox: boolean;
  home: string;
  warnings: string[];
}

/** Short, because people run `wilco status` when the relay hangs. */
const REQUEST_TIMEOUT_MS = 5 * SECOND;

interface Caller {
  home: Home;
  url: string;
  pubkey: string;
  /** The caller's name, if it is known without asking the relay. */
  name?: string;
  source: string;
  asHost?: boolean;
  /** Unset in an agent's shell, which has no key. */
  transport?: Transport;
  me(): Promise<Output<'me'>>;
}

function resolveCaller(home: Home, shell: AgentShell | undefined): Caller {
  if (shell)
    return {
      ...shell,
      url: shell.route ? '' : shell.home.workspace().url,
      me: () => new HostLink(shell, REQUEST_TIMEOUT_MS).call('me', {}),
    };
  const asHost = isHostOnlyHome(home);
  const identity = asHost ? homeIdentity(home, 'host') : readKeyIdentity(home);
  const transport = new Transport(identity);
  const me = (): Promise<Output<'me'>> =>
    transport.post(`${API_PATH}/me`, () => ({}), { timeoutMs: REQUEST_TIMEOUT_MS });
  return { home, url: transport.url, pubkey: identity.key.pubkey, source: identity.source, asHost, transport, me };
}

function findHostWarnings(
  home: Home,
  { keeper, host }: Pick<Status, 'keeper' | 'host'>,
  relayAnswers: boolean,
): string[] {
  const refusal = readHostRefusal(home);
  if (refusal) return [`The host has stopped, and has ended its turns. ${refusal.message}`];
  const warnings = readAgentRemovals(home).map(({ message }) => message);
  const pairing = host.pid !== null && readPairing(home);
  if (pairing && unconfirmedKeyIn(pairing))
    warnings.push("The host does not obey its owner's new key. Run `wilco hosts confirm` here.");
  if (!relayAnswers) return warnings;
  if (host.pid === null && home.findWorkspace()?.relay) {
    const fix = keeper.pid === null ? 'Run `wilco host` to start one.' : `${logPath(home, 'host')} says why it exits.`;
    warnings.push(`No host is running here, so mentions of its agents are held. ${fix}`);
  }
  const heartbeatError = host.pid === null ? null : readHostError(home);
  if (heartbeatError)
    warnings.push(`The host is running, but its agents are offline because its heartbeats fail: ${heartbeatError}`);
  return warnings;
}

function findSavedName(saved: Workspace | undefined, pubkey: string): string | null {
  if (saved?.account?.pubkeys.includes(pubkey)) return saved.account.name;
  return saved?.relay?.owner.pubkey === pubkey ? saved.relay.owner.name : null;
}

/** Reports what is running in a home, and what the relay says if it answers. */
export async function readStatus(defaultHome: Home, shell: AgentShell | undefined): Promise<Status> {
  const { home, url, pubkey, name, source, asHost, transport, me } = resolveCaller(defaultHome, shell);
  const sandbox = shell?.route !== undefined;
  const saved = sandbox ? undefined : home.findWorkspace();
  const reply = await me().catch((error: unknown) => (error instanceof WilcoError ? error : Promise.reject(error)));
  const [answer, failure] = reply instanceof WilcoError ? [undefined, reply] : [reply, undefined];

  const processStatus = (name: ProcessName): { pid: number | null } => ({
    pid: sandbox ? null : (findLockHolder(home, name)?.pid ?? null),
  });
  const [keeper, relay, host] = [processStatus('keeper'), processStatus('relay'), processStatus('host')];
  const hostWarnings = sandbox ? [] : findHostWarnings(home, { keeper, host }, answer !== undefined);
  // A host is not a member, so the relay always refuses its `me` call. That alone is not a problem.
  const isNews = !asHost || failure?.retryable || (hasAccessEnded(failure) && !readHostRefusal(home));
  const warnings = failure && isNews ? [failure.message] : [];
  const lostKeyAdvice = asHost && findLostKeyAdvice(home);
  if (lostKeyAdvice) warnings.push(`There is no identity key in ${home.dir}. ${lostKeyAdvice}`);
  if (answer?.diskTrouble) warnings.push(`Messages are refused: ${answer.diskTrouble}`);
  warnings.push(...hostWarnings);
  const isPerson = transport !== undefined && answer?.me.type === 'person';
  return {
    url: answer?.url ?? saved?.relay?.url ?? url,
    workspace: answer?.workspace ?? saved?.pubkey ?? null,
    reachable: failure?.code !== 'network_error',
    me: { name: answer?.me.name ?? name ?? findSavedName(saved, pubkey), pubkey },
    // The relay has just answered. If it stops now, the rest is still worth showing.
    hasRecoveryCode: isPerson ? await hasRecoveryCode(transport).catch(() => null) : null,
    identity: source,
    sandbox,
    home: home.dir,
    keeper,
    relay,
    host,
    warnings,
  };
}
