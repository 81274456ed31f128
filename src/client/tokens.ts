// Creating a token, and the client of a script that has one.
import { WilcoError } from '../protocol/errors.ts';
import { normalizeHandle } from '../protocol/handles.ts';
import type { Key } from '../protocol/keys.ts';
import type { TokenView } from '../protocol/operations/tokens.ts';
import { DAY, SECOND } from '../protocol/time.ts';
import { grantTemplate } from '../protocol/token-grant.ts';
import { createTokenSecret, parseTokenSecret } from '../protocol/token-secret.ts';
import { DEFAULT_TOKEN_DAYS } from '../protocol/tokens.ts';
import { signedRoute } from './route.ts';
import { Transport } from './transport.ts';
import type { WatchOptions } from './watch.ts';
import { Wilco } from './wilco.ts';

export interface NewToken {
  name: string;
  /** The handles of the agents that it may ask. */
  agents: string[];
  ttlMs?: number;
}

const FIRST_POLL_MS = SECOND / 10;
const MAX_POLL_MS = SECOND;

/** `token` is the secret. It is made here, and cannot be had again. */
export async function createToken(wilco: Wilco, options: NewToken): Promise<TokenView & { token: string }> {
  const [name, ttlMs] = [normalizeHandle(options.name), options.ttlMs ?? DEFAULT_TOKEN_DAYS * DAY];
  const found = await Promise.all(options.agents.map((handle) => wilco.call('agents.get', { name: handle })));
  const token = createTokenSecret();
  const key = parseTokenSecret(token);
  const agents = found.map(({ pubkey }) => pubkey);
  const grant = wilco.sign(
    grantTemplate({ pubkey: key.pubkey, name, agents, expiresAt: Math.ceil(wilco.now() + ttlMs) }),
  );
  return { ...(await wilco.call('tokens.create', { grant, proof: key.signDigest(grant.id) })), token };
}

function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener('abort', end);
  });
}

/** A token may not open a socket, so it polls. */
async function poll({ check, signal }: WatchOptions): Promise<void> {
  for (let delay = FIRST_POLL_MS; !signal?.aborted; delay = Math.min(1.5 * delay, MAX_POLL_MS)) {
    await pause(delay, signal);
    try {
      if (signal?.aborted || (await check())) return;
    } catch (error) {
      if (!(error instanceof WilcoError && error.retryable)) throw error;
      await pause(error.retryInMs ?? 0, signal);
    }
  }
}

/** To the relay, an unknown token is just an unknown key, and its advice for those does not fit. */
function explainUnknownToken(url: string, error: unknown): never {
  if (!(error instanceof WilcoError && error.reason === 'not_a_member')) throw error;
  const fix = 'Check the address, or make a new token with `wilco tokens create`.';
  throw new WilcoError('auth_error', `The workspace at ${url} does not know this token. ${fix}`, error);
}

/** `key` comes from `parseTokenSecret`. */
export function createTokenClient(url: string, key: Key): Wilco {
  const transport = new Transport({ url, key });
  const route = signedRoute(transport, key);
  const explain = (error: unknown): never => explainUnknownToken(transport.url, error);
  return new Wilco({
    ...route,
    call: (name, input) => route.call(name, input).catch(explain),
    upload: (file, options) => route.upload(file, options).catch(explain),
    watch: poll,
  });
}
