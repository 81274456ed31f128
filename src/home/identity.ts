import { existsSync } from 'node:fs';
import { type AuthTag, authTagSchema } from '../protocol/attestation.ts';
import { firstIssue, WilcoError } from '../protocol/errors.ts';
import { jsonOf } from '../protocol/event.ts';
import { Key } from '../protocol/keys.ts';
import { type AgentShell, findAgentShell, peopleOnlyError } from './agent-shell.ts';
import { type Home, hadPerson, howToGetBackIn } from './home.ts';

/** Who a command acts as, and at which relay. */
export interface Identity {
  url: string;
  key: Key;
  authTag?: AuthTag;
  /** Where the key came from: a variable's name, or a file. */
  source: string;
}

interface Variable {
  name: string;
  value: string;
}

export const homeIdentity = (home: Home, name: 'identity' | 'host' = 'identity'): Identity => ({
  url: home.workspace().url,
  key: home.key(name),
  source: home.keyPath(name),
});

/** The home's identity key, unless its file is missing or damaged. For what must work once that key is lost. */
export function findIntactKey(home: Home): Key | undefined {
  try {
    return home.findKey('identity');
  } catch (error) {
    if (error instanceof WilcoError && error.code === 'key_error') return undefined;
    throw error;
  }
}

/** Whether the home has only a host's key, as after `wilco host --pair`. */
export const isHostOnlyHome = (home: Home): boolean => !home.findKey('identity') && home.findKey('host') !== undefined;

/** The way back in, for a home that has lost its person's key and so looks like a paired host's. */
export function findLostKeyAdvice(home: Home): string | undefined {
  const workspace = home.findWorkspace();
  return workspace && hadPerson(workspace) && isHostOnlyHome(home) ? howToGetBackIn(workspace) : undefined;
}

function readAuthTag({ name, value }: Variable): AuthTag {
  const tag = jsonOf(authTagSchema).safeParse(value);
  if (tag.success) return tag.data;
  const fix = 'It is the JSON array that `wilco agents add --outside` prints; keep it in single quotes.';
  throw new WilcoError('key_error', `${name} is malformed: ${firstIssue(tag.error)}. ${fix}`);
}

/** The `WILCO_` variables override the home. The `BUZZ_` variables apply only if the home has no identity. */
export function readKeyIdentity(home: Home, env: NodeJS.ProcessEnv = process.env): Identity {
  const prefixes = existsSync(home.keyPath('identity')) ? ['WILCO'] : ['WILCO', 'BUZZ'];
  const [url, key, tag] = ['RELAY_URL', 'PRIVATE_KEY', 'AUTH_TAG'].map((suffix) =>
    prefixes
      .map((prefix): Variable => ({ name: `${prefix}_${suffix}`, value: env[`${prefix}_${suffix}`]?.trim() ?? '' }))
      .find(({ value }) => value !== ''),
  );
  if (!key) {
    // An agent whose key was stripped from its environment must not fall back to its owner's key.
    if (tag)
      throw new WilcoError(
        'key_error',
        `${tag.name} is set, but the key that it belongs to is not. Set WILCO_PRIVATE_KEY too.`,
      );
    return { url: url?.value ?? home.workspace().url, key: home.key('identity'), source: home.keyPath('identity') };
  }
  const address = url?.value ?? home.findWorkspace()?.url;
  if (!address)
    throw new WilcoError('user_error', `${key.name} is set, but no relay is known. Set WILCO_RELAY_URL too.`);
  return { url: address, key: Key.parse(key.value, key.name), authTag: tag && readAuthTag(tag), source: key.name };
}

/**
 * The hosted agent that a command acts as. To override it, set both WILCO_RELAY_URL and a WILCO_PRIVATE_KEY that is not
 * the owner's.
 */
export function findActingAgent(home: Home, env: NodeJS.ProcessEnv = process.env): AgentShell | undefined {
  const shell = findAgentShell(home, env);
  if (!shell || !env.WILCO_RELAY_URL || !env.WILCO_PRIVATE_KEY) return shell;
  return shell.ownerKeys.includes(Key.parse(env.WILCO_PRIVATE_KEY, 'WILCO_PRIVATE_KEY').pubkey) ? shell : undefined;
}

/** For a command that needs the key itself, which an agent's shell never gets. */
export function readIdentity(home: Home, env: NodeJS.ProcessEnv = process.env): Identity {
  const shell = findActingAgent(home, env);
  if (shell) throw peopleOnlyError(shell, 'This command');
  return readKeyIdentity(home, env);
}
