import type { Command } from 'commander';
import { Home } from '../../home/home.ts';
import { define } from '../help.ts';
import { isJson, note, show, warn } from '../output.ts';
import { requirePerson } from '../session.ts';
import { localClock } from '../text/layout.ts';

async function reset(handle: string, { yes = false }): Promise<void> {
  const home = new Home();
  requirePerson(home, '`wilco members reset`');
  // Loaded here, so that `wilco who` starts without them.
  const [{ planReset }, { announceReset }] = await Promise.all([
    import('../../admin/account/reset-link.ts'),
    import('../key-changes.ts'),
  ]);
  const { effects, createLink } = await planReset(home, handle);
  await announceReset(effects, `Make a reset link for ${effects.name}?`, yes);
  const { url, expiresAt, warnings } = await createLink();
  show({ url, expiresAt }, (link) => link.url);
  if (isJson()) return;
  note(
    `Whoever opens this link, in a browser or with \`wilco login LINK\`, becomes ${effects.name}. It works once, and ` +
      `expires at ${localClock(Date.now()).format(expiresAt)}. Until it is used, ${effects.name}'s key still works.`,
  );
  warn(...warnings);
}

export function registerMemberReset(members: Command): void {
  const description = "print a link that gives a person's account a new key; on the relay's machine, it needs no key";
  define(members, 'reset <handle>', description, 'members reset bo')
    .option('--yes', 'do not ask for confirmation')
    .action(reset);
}
