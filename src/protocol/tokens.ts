// Tokens for scripts, as the relay stores them.
import type { NostrEvent } from './event.ts';

/** A script's credential. `Directory.admitted` never returns one, so code that does not expect a token refuses it. */
export interface Token {
  type: 'token';
  /** Derived from the secret, which the relay never sees. */
  pubkey: string;
  /** The person who created it. */
  owner: string;
  name: string;
  /** For each agent that it may ask, the Solo chat that holds those asks. */
  channels: Record<string, string>;
  /** Its owner's signed statement of what it may do, which hosts check. */
  grant: NostrEvent;
  createdAt: number;
  expiresAt: number;
  /** Set once it is revoked. It is remembered, so that its asks keep their author. */
  removed: boolean;
}

/** When a token was last used. It is kept out of the directory, which every client reloads when it changes. */
export interface TokenUse {
  id: string;
  at: number;
}

export const isLive = ({ removed, expiresAt }: Token, now: number): boolean => !removed && now < expiresAt;

/** The tokens that work at `now`. Removing a person, or replacing their key, revokes theirs. */
export const liveTokens = (identities: Iterable<{ type: string }>, now: number): Token[] =>
  [...identities].filter((it): it is Token => it.type === 'token').filter((it) => isLive(it, now));

export const DEFAULT_TOKEN_DAYS = 90;

/** What a token is called wherever a handle would be shown. No handle has a colon, so it cannot pass for a member. */
export const tokenLabel = (owner: string, name: string): string => `token:${owner}/${name}`;

export const isTokenLabel = (name: string): boolean => name.startsWith('token:');
