// Reads the directory's rows. A damaged one is never simply left out, because someone could then take its id.
import type { Channel, Identity } from '../../protocol/directory.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { bodyText } from '../packing.ts';
import { channels } from '../records.ts';
import type { RecordRow } from '../schema.ts';
import { parseJson } from './parse-json.ts';
import { findShapeProblem, type RecordReader } from './record-reader.ts';
import { identityShape } from './shapes.ts';

function findIdentityProblem(id: string, record: unknown): string | null {
  const problem = findShapeProblem(identityShape, record);
  return problem ?? ((record as Identity).pubkey === id ? null : 'its field pubkey is missing or invalid');
}

/**
 * Throws at a damaged row. Nothing can stand in for it: the row says which keys were replaced, and taking it for a
 * removed member would end open work, and have hosts shut down and delete their agents' sandboxes.
 */
export const readIdentities = (rows: RecordRow[]): Map<string, Identity> =>
  new Map(
    rows.map(({ id, body }) => {
      const record = parseJson(bodyText('identity', { id, body }));
      const problem = findIdentityProblem(id, record);
      if (problem === null) return [id, record as Identity];
      const fix = 'Correct its `body` in the database, or restore a backup.';
      throw new WilcoError('error', `The row ${id} of the database's table identity is damaged: ${problem}. ${fix}`);
    }),
  );

/** For a report that lets nobody in. */
export const readIntactIdentities = (rows: RecordRow[]): Map<string, Identity> =>
  readIdentities(
    rows.filter(({ id, body }) => findIdentityProblem(id, parseJson(bodyText('identity', { id, body }))) === null),
  );

/** Nobody can read it, join it or write in it. It does not count as deleted, because its files would then be deleted. */
const closedChannel = (id: string): Channel => ({
  ...{ id, name: `damaged-${id.slice(0, 8)}`, type: 'stream', creator: '', createdAt: 0 },
  ...{
    private: true,
    members: {},
    archived: true,
    deleted: false,
    unlisted: false,
    autoJoin: false,
    joinRole: 'guest',
  },
  ...{ labels: [], about: null, topic: null, purpose: null, ttl: null, hiddenBy: [] },
});

export const readChannels = (records: RecordReader, rows: RecordRow[]): Map<string, Channel> =>
  new Map(rows.map((row) => [row.id, records.records(channels, [row])[0] ?? closedChannel(row.id)]));
