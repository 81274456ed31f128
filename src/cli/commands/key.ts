import type { Command } from 'commander';
import { rotateHomeKey } from '../../admin/account/rotate.ts';
import { Home } from '../../home/home.ts';
import { readIdentity } from '../../home/identity.ts';
import { shortKey } from '../../protocol/short-key.ts';

import { define } from '../help.ts';
import { showKeyChange } from '../key-changes.ts';
import { show } from '../output.ts';
import { printNewRecoveryCode, readRecoveryCode } from '../recovery-code.ts';
import { requirePerson } from '../session.ts';

function exportKey(): void {
  show({ nsec: readIdentity(new Home()).key.exportNsec() }, ({ nsec }) => nsec);
}

async function rotate(): Promise<void> {
  const home = new Home();
  requirePerson(home, '`wilco key rotate`');
  const changed = await rotateHomeKey(home, readIdentity(home));
  const { name, pubkey } = changed;
  show({ name, pubkey }, (me) => `${me.name} has a new key, ${shortKey(me.pubkey)}. The old one no longer works.`);
  showKeyChange(home, changed);
}

async function recovery({ recoveryFile }: { recoveryFile?: string }): Promise<void> {
  const home = new Home();
  requirePerson(home, '`wilco key recovery`');
  const identity = readIdentity(home);
  await printNewRecoveryCode(identity, recoveryFile === undefined ? undefined : await readRecoveryCode(recoveryFile));
}

export function register(program: Command): void {
  const key = define(
    program,
    'key',
    'replace or export your key, or make a recovery code',
    'key recovery',
    'key rotate',
  );
  define(key, 'rotate', 'replace your key, which signs you out everywhere else', 'key rotate').action(rotate);
  define(
    key,
    'recovery',
    'print a new recovery code, which gets your account back if your key is lost or stolen',
    'key recovery > recovery.txt',
    'key recovery --recovery-file old.txt > new.txt',
  )
    .option('--recovery-file <file>', 'end the earlier code in this file now, not in 30 days; - for standard input')
    .action(recovery);
  define(key, 'export', 'print your secret key; anyone who has it can act as you', 'key export > ada.key').action(
    exportKey,
  );
}
