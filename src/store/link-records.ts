import { EXPIRED_LINK_KEPT_MS, type LinkType } from '../protocol/links.ts';

/** Its id is the digest of its code, so that the database contains no working link. */
export interface Link {
  id: string;
  type: LinkType;
  by: string;
  expiresAt: number;
  /** Null: no limit. */
  usesLeft: number | null;
  sealed: string | null;
  /** The length of the log when it was made. A link from before migration 0006 has none. */
  seq?: number;
  /** For an invite: who has joined by it. For a reset link: the new key. */
  joined?: string[];
  /** For a sign-in link: what a claim must show. */
  secretHash?: string;
  /** For a reset link: whose key it replaces. `by` is the relay if the link was made in a shell on its machine. */
  target?: string;
  /** Set by the first sweep after `expiresAt`. The link then stays for a while, only to explain why it fails. */
  hasExpired?: true;
}

/** When the sweeper marks a link as expired, or else deletes it. */
export const linkDueAt = ({ expiresAt, hasExpired }: Link): number =>
  expiresAt + (hasExpired ? EXPIRED_LINK_KEPT_MS : 0);
