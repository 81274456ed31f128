import type { Command } from 'commander';
import type { OwnerAccount } from '../../admin/confirm-host.ts';
import { peopleOnlyError } from '../../home/agent-shell.ts';
import { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { confirm, isInteractive } from '../confirm.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { isJson, note, show } from '../output.ts';
import { findActingChat } from '../session.ts';

const formatTime = (at: number): string => `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`;

function describeChange({ name, pubkey, resets }: OwnerAccount): string[] {
  const causes = resets.map(
    ({ at, by }) =>
      `${name}'s key was reset on ${formatTime(at)}, with a link ${by ? `from ${by}` : "made on the relay's machine"}.`,
  );
  const restored = `The relay's history of ${name}'s keys does not continue this host's, as after restoring an older backup.`;
  return [
    ...(causes.length > 0 ? causes : [restored]),
    `The account's key is now ${pubkey}.`,
    'Confirm only if you see that same key in Settings, or in `wilco status`, on a device of your own.',
    'Whoever has it will control the agents on this machine, and read their memory.',
  ];
}

async function askToTrust(account: OwnerAccount, yes: boolean): Promise<void> {
  if (!isJson()) for (const line of describeChange(account)) note(line);
  if (yes) return;
  if (!isInteractive())
    throw userError(`Nothing was changed. If ${account.pubkey} is your key, run this again with --yes.`);
  if (!(await confirm('Is that your key?'))) throw userError('Nothing was changed.');
}

async function confirmKey({ yes = false }): Promise<void> {
  const home = new Home();
  const chat = findActingChat(home);
  if (chat) throw peopleOnlyError(chat, '`wilco hosts confirm`');
  const { confirmOwnerKey, fetchOwnerAccount } = await import('../../admin/confirm-host.ts');
  const account = await fetchOwnerAccount(home);
  if (!account) throw userError(`${home.dir} has no host. Run this on the host's own machine, with its WILCO_HOME.`);
  const { name, pubkey, isTrusted } = account;
  if (isTrusted)
    return show({ name, pubkey, changed: false }, () => `There is nothing to confirm: this host obeys ${name}'s key.`);

  await askToTrust(account, yes);
  if (!(await confirmOwnerKey(home, pubkey)))
    throw new WilcoError('conflict', `${name}'s key has just changed again, so nothing was confirmed. Run this again.`);
  show({ name, pubkey, changed: true }, () => [
    `This host now obeys ${name}'s new key.`,
    '  To run an ask that was declined meanwhile, use `wilco retry ID`, or "Needs you" in the web app.',
  ]);
}

export function registerConfirm(hosts: Command): void {
  define(hosts, 'confirm', "after a reset, make this machine's host obey your new key", 'hosts confirm')
    .option('--yes', 'do not ask whether the key is yours')
    .action(confirmKey);
}
