import type { ReactNode } from 'react';

/** People compare this to decide whom a host obeys, so it is too long for anyone to find a key that looks the same. */
const DIGITS = 16;

export const ShortKey = ({ pubkey }: { pubkey: string }): ReactNode => (
  <code title={pubkey}>{pubkey.slice(0, DIGITS)}</code>
);
