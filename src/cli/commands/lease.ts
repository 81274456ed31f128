import type { Command } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import { leaseScope } from '../../home/lease-paths.ts';
import type { FileLeaseView } from '../../protocol/file-leases.ts';
import { EXIT_CONFLICT } from '../failure.ts';
import { define } from '../help.ts';
import { duration } from '../input.ts';
import { show } from '../output.ts';
import { openSession } from '../session.ts';
import { localClock, table } from '../text/layout.ts';

async function scoped(typed: string[]): Promise<[Wilco, { repo: string; paths: string[] }]> {
  const { wilco, host } = openSession();
  return [wilco, await leaseScope(host?.shell, typed)];
}

function showLeases(wilco: Wilco, leases: FileLeaseView[], none: string): void {
  const { format } = localClock(wilco.now());
  const row = (it: FileLeaseView): string[] => [it.repo, it.path, it.holder, it.mode, `until ${format(it.expiresAt)}`];
  show(leases, (all) => (all.length > 0 ? table(all.map(row)) : none));
}

async function claim(typed: string[], { shared, ttl }: { shared?: boolean; ttl?: number }): Promise<void> {
  const [wilco, scope] = await scoped(typed);
  showLeases(
    wilco,
    await wilco.call('leases.claim', { ...scope, mode: shared ? 'shared' : 'exclusive', ttlMs: ttl }),
    '',
  );
}

async function release(typed: string[], { holder }: { holder?: string }): Promise<void> {
  const [wilco, scope] = await scoped(typed);
  const released = await wilco.call('leases.release', { ...(typed.length > 0 && scope), holder });
  show(released, (all) => (all.length > 0 ? all.map(({ path }) => `Released ${path}.`) : 'There was none to release.'));
}

async function list(): Promise<void> {
  const { wilco } = openSession();
  showLeases(wilco, await wilco.call('leases.list', {}), 'Nobody holds a lease.');
}

async function check(typed: string[]): Promise<void> {
  const [wilco, scope] = await scoped(typed);
  const held = await wilco.call('leases.check', scope);
  showLeases(wilco, held, 'Nobody else holds any of that.');
  if (held.length > 0) process.exitCode = EXIT_CONFLICT;
}

export function register(program: Command): void {
  const lease = define(program, 'lease', 'say which files I work on, and see who works on which', 'lease list');
  define(lease, 'claim <path...>', 'take or extend leases, all or none', 'lease claim src/auth "docs/*.md"')
    .option('--shared', 'let others take shared leases on the same files')
    .option('--ttl <time>', 'how long it lasts after the last sign of work (default: 30m)', duration('--ttl'))
    .action(claim);
  define(lease, 'release [path...]', 'give up these leases, or all', 'lease release', 'lease release --holder scout')
    .option('--holder <handle>', 'those of an agent of mine')
    .action(release);
  define(lease, 'list', 'show the leases in force', 'lease list').action(list);
  define(
    lease,
    'check <path...>',
    "show others' leases on these; exit 5 if there are any",
    'lease check src/db.ts',
  ).action(check);
}
