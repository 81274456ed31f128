// The options that say where the relay listens, which `up` and `relay` share.
import type { Command } from 'commander';
import { httpUrl } from '../protocol/links.ts';
import { integerParser, optionParser, userError } from './input.ts';

function parseListenAddress(text: string): string {
  const address = text.replace(/^\[(.*)\]$/, '$1');
  if (URL.canParse(`http://${address.includes(':') ? `[${address}]` : address}`)) return address;
  throw userError(`"${text}" is not an address. Write it like 127.0.0.1 or 0.0.0.0, and give a port with --port.`);
}

export const addAddressOptions = (command: Command): Command =>
  command
    .option(
      '--port <n>',
      'the port to listen on; 0 picks a free one (default: the last one used, or 7447)',
      integerParser('--port', 0, 65535),
    )
    .option(
      '--listen <addr>',
      'the address to listen on (default: the last one used, or 127.0.0.1)',
      optionParser('--listen', parseListenAddress),
    )
    .option(
      '--url <url>',
      'the public URL to use in links; "" clears it',
      optionParser('--url', (text) => text && httpUrl(text)),
    );
