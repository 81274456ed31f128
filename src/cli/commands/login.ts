import type { Command } from 'commander';
import { renderUnicodeCompact } from 'uqr';
import { joinWorkspace } from '../../admin/join.ts';
import { createSignInLink } from '../../client/sign-in.ts';
import { Home } from '../../home/home.ts';
import { readIdentity } from '../../home/identity.ts';
import { readKeyFile } from '../../home/key-file.ts';
import { isLoopback, LOOPBACK_WARNING, parseLink } from '../../protocol/links.ts';
import { define } from '../help.ts';
import { parseHandleArgument } from '../input.ts';
import { isJson, note, show, showProgress, warn } from '../output.ts';
import { connect } from '../session.ts';

async function login(link: string, options: { name?: string; keyFile?: string }): Promise<void> {
  const key = options.keyFile === undefined ? undefined : readKeyFile(options.keyFile);
  const home = new Home();
  const me = await joinWorkspace(home, parseLink(link), { name: options.name, key });
  show(me, ({ name }) => `You are ${name} at ${home.workspace().url}. Try \`wilco who\` or \`wilco read general\`.`);
  if (options.name && options.name !== me.name) warn(`This identity already has the handle ${me.name}, and keeps it.`);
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

function exportKey(): void {
  show({ nsec: readIdentity(new Home()).key.exportNsec() }, ({ nsec }) => nsec);
}

export function register(program: Command): void {
  define(
    program,
    'login <link>',
    'join a workspace with an invite or a sign-in link',
    'login https://chat.example.com/invite/8f3a… --name bo',
  )
    .option('--name <handle>', 'your handle (default: your user name)', parseHandleArgument)
    .option('--key-file <file>', 'join with an existing secret key from this file')
    .action(login);
  define(program, 'open', 'print a link that signs you in to the web app or on another machine', 'open --qr')
    .option('--qr', 'show it as a QR code too, for a phone')
    .action(open);
  const key = define(program, 'key', "export this identity's secret key", 'key export > ada.key');
  define(key, 'export', 'print your secret key; anyone who has it can act as you', 'key export > ada.key').action(
    exportKey,
  );
}
