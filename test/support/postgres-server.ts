// A throwaway PostgreSQL server on loopback.
import { execFile, execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './ports.ts';

/** PostgreSQL refuses to run as root. */
function serverUser() {
  const id = (flag: string) => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

export type PostgresServer = Awaited<ReturnType<typeof startPostgres>>;

export async function startPostgres(initdb: string, { fsync }: { fsync: 'on' | 'off' }) {
  const user = serverUser();
  const dir = mkdtempSync(join(tmpdir(), 'wilco-pg-'));
  if (user) chownSync(dir, user.uid, user.gid);
  const command = (program: string, args: string[]) =>
    [join(dirname(initdb), program), ['-D', 'data', ...args], { cwd: dir, ...user }] as const;
  const run = (program: string, ...args: string[]) => promisify(execFile)(...command(program, args));

  const port = await freePort();
  const options = `-p ${port} -h 127.0.0.1 -k '' -c fsync=${fsync} -c max_connections=300`;
  const start = () => run('pg_ctl', 'start', '--wait', '--log=log', '-o', options);
  await run('initdb', '--username=wilco', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync');
  await start();

  let isRunning = true;
  /** Synchronous, since an interrupted run ends without its cleanups. */
  const remove = () => {
    process.off('exit', remove);
    if (isRunning) execFileSync(...command('pg_ctl', ['stop', '--wait', '--mode=immediate']));
    rmSync(dir, { recursive: true });
  };
  process.on('exit', remove);
  return {
    url: `postgres://wilco@127.0.0.1:${port}`,
    remove,
    /** With no checkpoint, so that the next start recovers from its log. */
    async crash() {
      isRunning = false;
      await run('pg_ctl', 'stop', '--wait', '--mode=immediate');
    },
    async start() {
      await start();
      isRunning = true;
    },
  };
}
