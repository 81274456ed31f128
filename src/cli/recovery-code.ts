// Reading, printing and offering recovery codes.
import { fstatSync, fsyncSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { hasRecoveryCode, makeRecoveryCode } from '../admin/account/recovery.ts';
import { Transport } from '../client/transport.ts';
import { decodeText } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { findIntactKey, homeIdentity, type Identity } from '../home/identity.ts';
import { readRecoveryFile } from '../home/recovery-file.ts';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import type { Key } from '../protocol/keys.ts';
import { parseRecoveryCode } from '../protocol/recovery-code.ts';
import { confirm, isInForeground, isInteractive, prompt } from './confirm.ts';
import { isJson, note, paint, show, showProgress, warn } from './output.ts';
import { findActingShell } from './session.ts';
import { earlierCodeLines } from './text/keys.ts';

/** `file` is `-` for standard input. */
export async function readRecoveryCode(file: string): Promise<Key> {
  if (file !== '-') return readRecoveryFile(file);
  if (process.stdin.isTTY) return parseRecoveryCode((await prompt('Recovery code:')) ?? '', 'That line');
  return parseRecoveryCode(decodeText(await buffer(process.stdin)), 'Standard input');
}

/** Resolves once the code has left this process, and is on disk if the output is a file. */
async function printDurably(code: string): Promise<void> {
  const { stdout } = process;
  show({ code }, () => (stdout.isTTY ? paint('bold', code) : code));
  await new Promise<void>((resolve, reject) => stdout.write('', (error) => (error ? reject(error) : resolve())));
  if (fstatSync(stdout.fd).isFile()) fsyncSync(stdout.fd);
}

export async function printNewRecoveryCode(identity: Identity, earlier?: Key): Promise<void> {
  const earlierCodes = await makeRecoveryCode(identity, earlier, printDurably);
  if (!isJson())
    note(
      'Keep this code away from this machine, as in a password manager. It is not shown again, and whoever has it can ' +
        'take your account. To use it, run `wilco login URL --recovery-file F`.',
    );
  showProgress(earlierCodes, earlierCodeLines);
}

/** For a person who has just got an account. Never throws, since their command has done what they ran it for. */
export async function offerRecoveryCode(home: Home): Promise<void> {
  if (isJson()) return;
  try {
    const identity = homeIdentity(home);
    if (await hasRecoveryCode(new Transport(identity))) return;
    const question = 'A recovery code gets your account back if this machine is lost. Show one now?';
    const mayAsk = isInteractive() && isInForeground() && !findActingShell(home);
    if (mayAsk && (await confirm(question, { byDefault: true }))) return await printNewRecoveryCode(identity);
    note('Run `wilco key recovery` for a recovery code, which gets your account back if this machine is lost.');
  } catch (error) {
    warn(`${messageOf(error)} To make a recovery code later, run \`wilco key recovery\`.`);
  }
}

export async function warnBeforeDeletingKey(home: Home): Promise<void> {
  if (!findIntactKey(home)) return;
  const risk = 'Unless another device is signed in, only a reset link gets your account back once this key is deleted.';
  try {
    if (await hasRecoveryCode(new Transport(homeIdentity(home)))) return;
    warn(`You have no recovery code. ${risk} To make one, run \`wilco key recovery\` first.`);
  } catch (error) {
    if (!(error instanceof WilcoError)) throw error;
    // A key that the relay refuses is no loss.
    if (error.code !== 'auth_error')
      warn(`The relay cannot be asked whether you have a recovery code. If not: ${risk}`);
  }
}
