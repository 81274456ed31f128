// Cuts plans into batches that are small enough to hold up no other write.
import type { Plan, Removal } from './plan.ts';

/** The part of one plan that is in one batch. */
export interface Slice {
  plan: Plan;
  removals: Removal[];
}

const ROWS_PER_BATCH = 200;
const STEP_BYTES_PER_ROW = 10_000;

/** About how many rows it deletes. */
function weightOf(removal: Removal): number {
  if (removal.type === 'message') return removal.events.length + removal.deliveries.length;
  if (removal.type === 'steps') return 1 + removal.bytes / STEP_BYTES_PER_ROW;
  return removal.type === 'task' ? 1 : 2 * removal.files.length;
}

export const isLastSlice = ({ plan, removals }: Slice): boolean => removals.at(-1) === plan.removals.at(-1);

/** Cuts only a plan that is larger than a batch, so that any other is carried out whole or not at all. */
export function* batchesOf(plans: Plan[]): Generator<Slice[]> {
  let [batch, weight]: [Slice[], number] = [[], 0];
  for (const plan of plans) {
    const planWeight = plan.removals.reduce((sum, removal) => sum + weightOf(removal), 0);
    if (batch.length > 0 && weight + planWeight > ROWS_PER_BATCH) {
      yield batch;
      [batch, weight] = [[], 0];
    }
    for (const removal of plan.removals) {
      const last = batch.at(-1);
      if (last?.plan === plan) last.removals.push(removal);
      else batch.push({ plan, removals: [removal] });
      weight += weightOf(removal);
      if (weight < ROWS_PER_BATCH) continue;
      yield batch;
      [batch, weight] = [[], 0];
    }
  }
  if (batch.length > 0) yield batch;
}
