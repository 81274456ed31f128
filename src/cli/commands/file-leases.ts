import type { Command } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import { resolveFileLeaseScope } from '../../home/file-lease-paths.ts';
import type { FileLeaseView } from '../../protocol/file-leases.ts';
import { EXIT_CONFLICT } from '../failure.ts';
import { define } from '../help.ts';
import { durationParser } from '../input.ts';
import { show } from '../output.ts';
import { openSession } from '../session.ts';
import { localClock, table } from '../text/layout.ts';

async function connectWithScope(paths: string[]): Promise<[Wilco, { repo: string; paths: string[] }]> {
  const { wilco, host } = openSession();
  return [wilco, await resolveFileLeaseScope(host?.shell, paths)];
}

function showFileLeases(wilco: Wilco, leases: FileLeaseView[], emptyText: string): void {
  const { format } = localClock(wilco.now());
  const row = (it: FileLeaseView): string[] => [it.repo, it.path, it.holder, it.mode, `until ${format(it.expiresAt)}`];
  show(leases, (all) => (all.length > 0 ? table(all.map(row)) : emptyText));
}

async function claim(paths: string[], { shared, ttl }: { shared?: boolean; ttl?: number }): Promise<void> {
  const [wilco, scope] = await connectWithScope(paths);
  showFileLeases(
    wilco,
    await wilco.call('leases.claim', { ...scope, mode: shared ? 'shared' : 'exclusive', ttlMs: ttl }),
    '',
  );
}

async function release(paths: string[], { holder }: { holder?: string }): Promise<void> {
  const [wilco, scope] = await connectWithScope(paths);
  const released = await wilco.call('leases.release', { ...(paths.length > 0 && scope), holder });
  show(released, (all) =>
    all.length > 0 ? all.map(({ path }) => `Released ${path}.`) : 'There were no file leases to release.',
  );
}

async function list(): Promise<void> {
  const { wilco } = openSession();
  showFileLeases(wilco, await wilco.call('leases.list', {}), 'Nobody holds a file lease.');
}

async function check(paths: string[]): Promise<void> {
  const [wilco, scope] = await connectWithScope(paths);
  const held = await wilco.call('leases.check', scope);
  showFileLeases(wilco, held, 'Nobody else holds a lease on those files.');
  if (held.length > 0) process.exitCode = EXIT_CONFLICT;
}

export function register(program: Command): void {
  const lease = define(
    program,
    'lease',
    'reserve the files that you are working on, and see who has reserved which',
    'lease list',
  );
  define(
    lease,
    'claim <path...>',
    'take or extend leases on files; if one is refused, none is taken',
    'lease claim src/auth "docs/*.md"',
  )
    .option('--shared', 'let others take shared leases on the same files')
    .option('--ttl <time>', 'how long the lease lasts after your last activity (default: 30m)', durationParser('--ttl'))
    .action(claim);
  define(
    lease,
    'release [path...]',
    'release your leases on these files, or all your file leases',
    'lease release',
    'lease release --holder scout',
  )
    .option('--holder <handle>', 'release the leases of one of your agents instead')
    .action(release);
  define(lease, 'list', 'list the active file leases', 'lease list').action(list);
  define(
    lease,
    'check <path...>',
    "show others' leases on these files; exit with code 5 if there are any",
    'lease check src/db.ts',
  ).action(check);
}
