import { Kind } from '../../protocol/kinds.ts';
import type { Page, Row } from '../../store/dump/dump.ts';

export interface BackupCounts {
  messages: number;
  deliveries: number;
  files: number;
}

const countersByTable: Record<string, [keyof BackupCounts, (row: Row) => boolean]> = {
  event: ['messages', ({ kind, json }) => kind === Kind.message && json !== null],
  delivery: ['deliveries', () => true],
  file: ['files', ({ sha256 }) => sha256 !== null],
};

/**
 * Counts rows as the pages are read, so that a backup and its restore can be compared. The counts are final once
 * `pages` has been read to the end.
 */
export function countRows(source: AsyncIterable<Page>): { pages: AsyncIterable<Page>; counts: BackupCounts } {
  const counts: BackupCounts = { messages: 0, deliveries: 0, files: 0 };
  async function* pages(): AsyncGenerator<Page> {
    for await (const page of source) {
      const [field, shouldCount] = countersByTable[page.table] ?? [];
      if (field && shouldCount) counts[field] += page.rows.filter(shouldCount).length;
      yield page;
    }
  }
  return { pages: pages(), counts };
}
