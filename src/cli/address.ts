// The options that say where the relay listens, which `up` and `relay` share.
import type { Command } from 'commander';
import { httpUrl } from '../protocol/links.ts';
import { option, refuse, wholeNumber } from './input.ts';

function listenAddress(text: string): string {
  const address = text.replace(/^\[(.*)\]$/, '$1');
  if (URL.canParse(`http://${address.includes(':') ? `[${address}]` : address}`)) return address;
  throw refuse(`"${text}" is not an address. Write it like 127.0.0.1 or 0.0.0.0, and give a port with --port.`);
}

export const addressOptions = (command: Command): Command =>
  command
    .option('--port <n>', 'the port; 0 picks a free one (at first: 7447)', wholeNumber('--port', 0, 65535))
    .option('--listen <addr>', 'the address to listen on (at first: 127.0.0.1)', option('--listen', listenAddress))
    .option(
      '--url <url>',
      'the address that others reach it by, for links; "" forgets it',
      option('--url', (text) => text && httpUrl(text)),
    );
