import { type Command, Option } from 'commander';
import { renderUnicodeCompact } from 'uqr';
import type { ChangedKey } from '../../admin/account/change-key.ts';
import { type LoggedIn, logInWithCode, logInWithResetLink } from '../../admin/account/regain.ts';
import { joinWorkspace } from '../../admin/join.ts';
import { createSignInLink } from '../../client/sign-in.ts';
import { Home } from '../../home/home.ts';
import { readIdentity } from '../../home/identity.ts';
import { readKeyFile } from '../../home/key-file.ts';
import { isLoopback, type Link, LOOPBACK_WARNING, parseLink } from '../../protocol/links.ts';
import { define } from '../help.ts';
import { parseHandleArgument, userError } from '../input.ts';
import { announceReset, showKeyChange } from '../key-changes.ts';
import { isJson, note, show, showProgress, warn } from '../output.ts';
import { offerRecoveryCode, readRecoveryCode } from '../recovery-code.ts';
import { connect, requirePerson } from '../session.ts';

interface LoginOptions {
  name?: string;
  keyFile?: string;
  recoveryFile?: string;
  yes?: boolean;
}

function parseLoginLink(text: string): Link {
  if (!/^\S+:\/\/[^/\s]+\/?$/.test(text)) return parseLink(text);
  throw userError('That is an address, not a link. To log in there with a recovery code, add `--recovery-file F`.');
}

async function logIn(home: Home, target: string, options: LoginOptions): Promise<LoggedIn | ChangedKey> {
  const { name, keyFile, recoveryFile, yes } = options;
  if (recoveryFile !== undefined) {
    requirePerson(home, '`wilco login --recovery-file`');
    return logInWithCode(home, target, await readRecoveryCode(recoveryFile));
  }
  const link = parseLoginLink(target);
  if (link.type !== 'reset')
    return joinWorkspace(home, link, { name, key: keyFile === undefined ? undefined : readKeyFile(keyFile) });
  requirePerson(home, 'A reset link');
  if (keyFile !== undefined) throw userError('A reset link makes a new key. Leave out --key-file.');
  return logInWithResetLink(home, link, (effects) => announceReset(effects, `Reset ${effects.name}'s key?`, yes));
}

async function login(target: string, options: LoginOptions): Promise<void> {
  const home = new Home();
  const result = await logIn(home, target, options);
  const { name, pubkey } = result;
  const { url } = home.workspace();
  show({ name, pubkey }, (me) => `You are ${me.name} at ${url}. Try \`wilco who\` or \`wilco read general\`.`);
  if (options.name && options.name !== name) warn(`This identity already has the handle ${name}, and keeps it.`);
  if (process.env.WILCO_PRIVATE_KEY) warn("WILCO_PRIVATE_KEY overrides this home's key. Unset it to use this login.");
  if ('type' in result) showKeyChange(home, result);
  await offerRecoveryCode(home);
}

async function open({ qr }: { qr?: boolean }): Promise<void> {
  const identity = readIdentity(new Home());
  const url = await createSignInLink(connect(identity), identity.key);
  if (qr) showProgress(renderUnicodeCompact(url, { border: 2 }), (code) => code);
  show({ url }, () => url);
  if (qr && isLoopback(new URL(url).hostname)) warn(LOOPBACK_WARNING);
  if (!isJson())
    note(
      'Anyone who opens this link, in a browser or with `wilco login LINK`, is signed in as you. It works once, within ten minutes.',
    );
}

export function register(program: Command): void {
  define(
    program,
    'login <link>',
    'join a workspace with an invite, or get your account by a sign-in link, a reset link or a recovery code',
    'login https://chat.example.com/invite/8f3a… --name bo',
    'login https://chat.example.com --recovery-file recovery.txt',
  )
    .option('--name <handle>', 'your handle (default: your user name)', parseHandleArgument)
    .option('--key-file <file>', 'join with an existing secret key from this file')
    .addOption(
      new Option(
        '--recovery-file <file>',
        "use the recovery code in this file, or - for standard input; give the workspace's address as the link",
      ).conflicts('keyFile'),
    )
    .option('--yes', 'with a reset link: do not ask for confirmation')
    .action(login);
  define(program, 'open', 'print a link that signs you in to the web app or on another machine', 'open --qr')
    .option('--qr', 'show it as a QR code too, for a phone')
    .action(open);
}
