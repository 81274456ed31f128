// Deletes one thing that a plan names, with all that hangs on it.
import type { Delivery } from '../../../ledger/delivery.ts';
import type { Removal } from '../../../ledger/retention/plan.ts';
import type { StoredMessage } from '../../../ledger/retention/threads.ts';
import type { Rows } from '../../../store/rows.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import { detachFiles } from '../files/attachments.ts';

/** The row is loaded first, because its indexes and the live updates need what it held. */
function removeIfStored<Row, Column extends string>(rows: Rows<Row, Column>, id: string): void {
  if (rows.get(id)) rows.remove(id);
}

/** A revision's counts and its check's result stay. */
function removePatches(data: UnitOfWork, id: string): void {
  detachFiles(data, id);
  const revision = data.revisions.get(id);
  const check = revision?.check ? { ...revision.check, output: '' } : null;
  if (revision) data.revisions.put({ ...revision, pack: null, check });
}

/** What its turns have cost stays, so that the sums of usage do not change. */
function removeTask(data: UnitOfWork, id: string): void {
  for (const branch of data.taskBranches.where('task', id)) data.taskBranches.remove(branch.id);
  for (const revision of data.revisions.where('task', id)) data.revisions.remove(revision.id);
  removeIfStored(data.reminders, id);
  removeIfStored(data.tasks, id);
}

function removeDelivery(data: UnitOfWork, { id, chain }: Delivery): void {
  removeIfStored(data.deliveries, id);
  removeIfStored(data.keptAnswers, id);
  removeIfStored(data.dismissals, id);
  // An agent's own budget is shared by all of its chains.
  if (chain.id === id && !data.directory.identities.has(chain.budget)) removeIfStored(data.budgets, chain.budget);
}

function removeMessage(data: UnitOfWork, { id, isRoot, events, deliveries }: StoredMessage): void {
  for (const delivery of deliveries) removeDelivery(data, delivery);
  for (const event of events) removeIfStored(data.events, event.id);
  if (isRoot) removeIfStored(data.lastAnswers, id);
}

export function applyRemoval(data: UnitOfWork, removal: Removal): void {
  if (removal.type === 'message') removeMessage(data, removal);
  else if (removal.type === 'task') removeTask(data, removal.id);
  else if (removal.type === 'patches') removePatches(data, removal.id);
  else if (removal.type === 'files') detachFiles(data, removal.id);
  else data.changeSteps({ type: 'remove', by: 'turn', ids: [removal.id] });
}
