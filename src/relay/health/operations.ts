// Tells `wilco doctor` what is wrong with the background work.
import { readGate } from '../../policy/gate.ts';
import { DAMAGE_REPORTED_MS } from '../core/damage.ts';
import type { OperationHandlers } from '../core/operation.ts';

const MAX_LISTED = 20;

export const healthHandlers: OperationHandlers<'relay.problems'> = {
  async 'relay.problems'({ node: { store, loops, items }, caller }) {
    const stalled = loops.stalled();
    // An id may name a channel or a member that the caller cannot see.
    if (readGate(store.directory, caller, { type: 'readAudit' })) return { stalled, failing: [], damaged: [] };
    const { damage } = store.query(caller, { type: 'readAudit' });
    const damaged = await damage.recordedSince(store.now() - DAMAGE_REPORTED_MS, MAX_LISTED);
    return {
      stalled,
      failing: items.failing().slice(0, MAX_LISTED),
      damaged: damaged.map(({ id: _, body: __, ...view }) => view),
    };
  },
};
