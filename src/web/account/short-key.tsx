import type { ReactNode } from 'react';
import { shortKey } from '../../protocol/short-key.ts';

export const ShortKey = ({ pubkey }: { pubkey: string }): ReactNode => <code title={pubkey}>{shortKey(pubkey)}</code>;
