// Vitest's global setup: a throwaway PostgreSQL cluster on loopback, wherever there is an `initdb`.
import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { freePort } from './ports.ts';
import { findInitdb } from './programs.ts';

declare module 'vitest' {
  interface ProvidedContext {
    postgresUrl: string;
  }
}

/** PostgreSQL refuses to run as root. */
function clusterUser() {
  const id = (flag: string) => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

export default async function startCluster(project: TestProject) {
  const initdb = findInitdb();
  if (!initdb) return undefined;
  const user = clusterUser();
  const dir = mkdtempSync(join(tmpdir(), 'wilco-pg-'));
  if (user) chownSync(dir, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(dirname(initdb), program), ['-D', 'data', ...args], { cwd: dir, stdio: 'pipe', ...user });

  const port = await freePort();
  const options = `-p ${port} -h 127.0.0.1 -k '' -c fsync=off -c max_connections=300`;
  run('initdb', '--username=wilco', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync');
  run('pg_ctl', 'start', '--wait', '--log=log', '-o', options);
  project.provide('postgresUrl', `postgres://wilco@127.0.0.1:${port}`);

  const stop = () => {
    process.off('exit', stop);
    run('pg_ctl', 'stop', '--wait', '--mode=immediate');
    rmSync(dir, { recursive: true });
  };
  // Vitest skips the teardown when it is interrupted.
  process.on('exit', stop);
  return stop;
}
