import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { describe, inject } from 'vitest';
import { describeWith, postgres } from './needs.ts';
import { type Scope, scratchDir, testScope } from './scope.ts';

export interface Engine {
  name: 'SQLite' | 'PostgreSQL';
  /** A fresh, empty database, as a value for the `database` setting. It is removed when the test, or `scope`, ends. */
  database(scope?: Scope): Promise<string>;
}

async function administer(statement: string) {
  const client = new pg.Client(`${inject('postgresUrl')}/postgres`);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

export const sqlite: Engine = { name: 'SQLite', database: async (scope) => join(scratchDir(scope), 'wilco.db') };

export const postgresql: Engine = {
  name: 'PostgreSQL',
  async database(scope = testScope) {
    const name = `test_${randomBytes(8).toString('hex')}`;
    await administer(`create database ${name}`);
    scope.atEnd(() => administer(`drop database ${name} with (force)`));
    return `${inject('postgresUrl')}/${name}`;
  },
};

/** A `describe` for each engine. */
export function onBothEngines(title: string, define: (engine: Engine) => void): void {
  describe(`${title} (SQLite)`, () => define(sqlite));
  describeWith(postgres, `${title} (PostgreSQL)`, () => define(postgresql));
}
