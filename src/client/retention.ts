import type { Ages, DryRun } from '../protocol/retention.ts';
import type { Wilco } from './wilco.ts';

/** Counts what retention would delete with these changes to its ages, however many calls that takes. */
export async function dryRunRetention(wilco: Wilco, days: Partial<Ages> = {}): Promise<DryRun> {
  for (;;) {
    const result = await wilco.call('retention.dryRun', { days });
    if (result.isComplete) return result;
  }
}
