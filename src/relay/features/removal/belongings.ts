// Finds what goes with a person who is removed. The preview and the removal both use this, so they agree.
import { awaitsOwner, type TaskBranch } from '../../../ledger/tasks.ts';
import { personBehind } from '../../../policy/workflows.ts';
import type { Person } from '../../../protocol/directory.ts';
import type { Link } from '../../../store/link-records.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { mayKnowLink, openLinks } from '../members/invites.ts';

interface OwnedRecords {
  /** Theirs, and their agents'. */
  workflows: Workflow[];
  /** Those that they made or used. */
  links: Link[];
  /** Those that only they can land. */
  branches: TaskBranch[];
}

export function recordsOwnedBy(tx: Transaction, person: Person): OwnedRecords {
  const { data, directory } = tx;
  return {
    workflows: data.workflows
      .where('state', 'saved')
      .filter(({ event }) => personBehind(directory, event.pubkey) === person.pubkey),
    links: openLinks(tx).filter((link) => mayKnowLink(person, link)),
    branches: data.taskBranches.where('owner', person.pubkey).filter(awaitsOwner),
  };
}
