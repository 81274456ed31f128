// With WILCO_TOKEN set, a command acts as that token or not at all. It never reads a home's keys or address.
import { createTokenClient } from '../client/tokens.ts';
import type { Wilco } from '../client/wilco.ts';
import { WilcoError } from '../protocol/errors.ts';
import { parseTokenSecret } from '../protocol/token-secret.ts';

const TOKEN_COMMANDS = ['ask', 'wait', 'why', 'sent', 'cancel', 'download'];
/** By Commander's name for each. */
const REFUSED_OPTIONS = { channel: '--channel', replyTo: '--reply-to', check: '--check', session: '--session' };

/** An empty value counts, so that a script whose secret is missing does not run as whoever has a home on the machine. */
export const usesToken = (): boolean => process.env.WILCO_TOKEN !== undefined;

function refuse(what: string): never {
  const limit = `a token can only ask its agents and follow its own asks, with ${TOKEN_COMMANDS.join(', ')}`;
  throw new WilcoError(
    'auth_error',
    `WILCO_TOKEN is set, and ${limit}. To use ${what} as yourself, run \`unset WILCO_TOKEN\`.`,
  );
}

/** Throws if a token runs a command, or gives an option, that is not for tokens. */
export function checkTokenCommand(path: string, options: Record<string, unknown>): void {
  if (!usesToken() || path === 'completions') return;
  if (!TOKEN_COMMANDS.includes(path)) refuse(`\`wilco ${path}\``);
  for (const [name, flag] of Object.entries(REFUSED_OPTIONS)) if (options[name] !== undefined) refuse(flag);
}

export function connectWithToken({ WILCO_TOKEN = '', WILCO_RELAY_URL, WILCO_PRIVATE_KEY } = process.env): Wilco {
  const key = parseTokenSecret(WILCO_TOKEN, 'WILCO_TOKEN');
  if (WILCO_PRIVATE_KEY)
    throw new WilcoError('key_error', 'WILCO_TOKEN and WILCO_PRIVATE_KEY are both set. Unset one of them.');
  const url = WILCO_RELAY_URL?.trim();
  if (!url)
    throw new WilcoError('user_error', "WILCO_TOKEN is set, so set WILCO_RELAY_URL too, to the relay's address.");
  return createTokenClient(url, key);
}
