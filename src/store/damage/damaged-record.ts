import type { DamageView } from '../../protocol/operations/health.ts';

/** A stored row that was found damaged. Its id is the digest of its table and key. */
export interface DamagedRecord extends DamageView {
  id: string;
  /** What was stored, for a repair by hand. Null for an event, a step or an audit entry, which stays where it is. */
  body: string | null;
}
