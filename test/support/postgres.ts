// Vitest's global setup: one PostgreSQL server for all tests, wherever there is an `initdb`.
import type { TestProject } from 'vitest/node';
import { startPostgres } from './postgres-server.ts';
import { findInitdb } from './programs.ts';

declare module 'vitest' {
  interface ProvidedContext {
    postgresUrl: string;
  }
}

export default async function setup(project: TestProject) {
  const initdb = findInitdb();
  if (!initdb) return undefined;
  const server = await startPostgres(initdb, { fsync: 'off' });
  project.provide('postgresUrl', server.url);
  return server.remove;
}
