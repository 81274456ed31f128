// The records that say who can get in. Their tables are the same in every format, so any database can be read as it is.
import { Directory } from '../../protocol/directory.ts';
import { readIntactIdentities } from '../damage/directory-rows.ts';
import { RecordReader } from '../damage/record-reader.ts';
import type { Db } from '../engine.ts';
import { recordTables } from '../records.ts';
import type { Workflow } from '../workflow-records.ts';

export interface AccessRecords {
  workspace: string;
  /** Without channels. */
  directory: Directory;
  workflows: Workflow[];
}

export async function selectAccessRecords(db: Db): Promise<AccessRecords> {
  const { workspace } = await db.selectFrom('log_head').select('workspace').executeTakeFirstOrThrow();
  const identities = readIntactIdentities(await db.selectFrom('identity').select(['id', 'body']).execute());
  const workflowRows = await db.selectFrom('workflow').select(['id', 'body']).execute();
  const workflows = new RecordReader().records(recordTables.workflows, workflowRows);
  return { workspace, directory: new Directory(identities), workflows };
}
