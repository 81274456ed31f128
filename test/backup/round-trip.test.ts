import { statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { Home } from '../../src/home/home.ts';
import { withSnapshot } from '../../src/store/dump/snapshot.ts';
import { onBothEngines } from '../support/engines.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { scratchDir, suiteScope } from '../support/scope.ts';
import { makeRelayHome, populateWorkspace } from './sample-workspace.ts';
import { findEmptyTables, tablesOf } from './tables.ts';
import { readVisibleState } from './visible-state.ts';

onBothEngines('a backup', (source) => {
  const scope = suiteScope();
  let relay: TestRelay;
  let file: string;
  let saved: Awaited<ReturnType<typeof backUp>>;
  let tables: Record<string, string[]>;
  let visibleState: Awaited<ReturnType<typeof readVisibleState>>;

  beforeAll(async () => {
    relay = await relayOn(source, { scope, timers: { retryPause: 50, lease: 600_000 } });
    await populateWorkspace(relay, scope);
    visibleState = await readVisibleState(relay.ada.wilco);
    const home = makeRelayHome(new Home(scratchDir(scope)), relay);
    file = join(home.dir, 'backup.wilco');
    await relay.restart(async () => {
      tables = await tablesOf(relay.database);
      saved = await backUp(home, file, relay);
    });
  });

  test('is private, and names its keys', () => {
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(saved.keys.map(({ type }) => type)).toEqual(['workspace', 'identity']);
  });

  // When this fails for a new table, fill it in sample-workspace.ts, and decide what a restore should do with its rows.
  test('is tested with rows in every table', () => expect(findEmptyTables(tables)).toEqual(['restoration']));

  onBothEngines('restored', (target) => {
    test('has every row, and shows every message, delivery and file', async () => {
      const database = await target.database();
      const restored = await restore(new Home(scratchDir()), file, { database });
      expect(restored).toMatchObject({ messages: saved.messages, deliveries: tables.delivery.length, files: 4 });

      const resetTables = {
        log_head: expect.any(Array),
        restoration: [expect.any(String)],
        audit_entry: expect.arrayContaining(tables.audit_entry),
        link: [],
        notification: [],
      };
      expect(await tablesOf(database)).toEqual({ ...tables, ...resetTables });

      const second = await relayOn(target, { database, key: relay.options.key, ownerKey: relay.ada.key });
      expect(await readVisibleState(second.ada.wilco)).toEqual(visibleState);
      expect(await second.ada.wilco.call('retention.get', {})).toMatchObject({
        days: { steps: 3650 },
        paused: 'restore',
      });
      expect(Object.keys(visibleState.search).filter((word) => !visibleState.search[word].length)).toEqual([
        'walrus',
        'regretted',
      ]);
    });
  });

  describe('while the relay runs', () => {
    test('takes a consistent snapshot, and does not block writes', async () => {
      const sent: string[] = [];
      const rows: Record<string, object[]> = {};
      await withSnapshot(relay.database, async ({ pages }) => {
        for await (const page of pages) {
          if (!rows[page.table] && ['channel', 'delivery', 'event', 'log_head'].includes(page.table))
            sent.push((await relay.ada.wilco.send('general', '@scout meanwhile')).id);
          rows[page.table] = [...(rows[page.table] ?? []), ...page.rows];
        }
      });
      expect(sent).toHaveLength(4);
      expect(sent.filter((id) => JSON.stringify([rows.event, rows.delivery]).includes(id))).toEqual([]);
      expect(rows.log_head).toMatchObject([{ seq: rows.event.length }]);
    });
  });
});
