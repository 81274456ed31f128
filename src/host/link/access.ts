// Tells the refusals that end a host's access from those that may pass. Only the relay's reason code decides.
import { Transport } from '../../client/transport.ts';
import type { Home } from '../../home/home.ts';
import type { HostRefusal } from '../../home/host-stops.ts';
import { homeIdentity } from '../../home/identity.ts';
import { PAIR_AGAIN, WilcoError } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';

export const SIGN_IN_TIMEOUT_MS = 5 * SECOND;

export const hasAccessEnded = (error: unknown): error is WilcoError & HostRefusal =>
  error instanceof WilcoError && (error.reason === 'unpaired' || error.reason === 'removed');

export const isUnknownKey = (error: unknown): error is WilcoError =>
  error instanceof WilcoError && error.reason === 'not_a_member';

const OWNER_REMOVED =
  'Its owner was removed from this workspace, and it stays unpaired even if they join again. To pair it again, run ' +
  '`wilco hosts pair LINK` with a link that a member has made with `wilco invite --host`.';
const UNKNOWN_HOST = `The relay does not know this host. It may have been restored from an older backup. If the host's key was replaced since, run \`wilco key rotate\` here. ${PAIR_AGAIN}`;

/** The relay's advice for these refusals is for people and agents, so this gives a host's instead. */
export function explainToHost(error: unknown): unknown {
  if (!(error instanceof WilcoError)) return error;
  const { code, reason } = error;
  if (reason === 'removed') return new WilcoError(code, OWNER_REMOVED, { reason });
  return reason === 'not_a_member' ? new WilcoError(code, UNKNOWN_HOST, { reason }) : error;
}

/** Rejects unless the relay accepts the key of this home's host. */
export const checkHostAccess = async (home: Home): Promise<void> =>
  new Transport(homeIdentity(home, 'host')).signIn(SIGN_IN_TIMEOUT_MS);
