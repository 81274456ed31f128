import { type Migration, Migrator } from 'kysely';
import { WilcoError } from '../protocol/errors.ts';
import type { Engine } from './engine.ts';
import * as logAndLedger from './migrations/0001-log-and-ledger.ts';

/** A released migration never changes. A new one goes at the end, with the next number. */
export const migrations = { '0001-log-and-ledger': logAndLedger };

export async function migrate({ writer, name }: Engine): Promise<void> {
  const forEngine = Object.entries(migrations).map(([id, { up }]): [string, Migration] => [
    id,
    { up: (db) => up(db, name) },
  ]);
  const migrator = new Migrator({
    db: writer,
    provider: { getMigrations: async () => Object.fromEntries(forEngine) },
    migrationTableName: 'migration',
    migrationLockTableName: 'migration_lock',
  });
  const { error } = await migrator.migrateToLatest();
  if (error instanceof Error && /previously executed migration .* is missing/.test(error.message)) {
    throw new WilcoError('conflict', 'The database was written by a newer Wilco. Upgrade this one to open it.');
  }
  if (error) throw error;
}
