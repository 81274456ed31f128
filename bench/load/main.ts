// `npx tsx bench/load/main.ts JOB URL…`: puts a load on any Nostr relay on loopback, and prints its timings as JSON.
import { Argument, InvalidArgumentError, program } from 'commander';
import { Key } from '../../src/protocol/keys.ts';
import { httpUrl, isLoopback } from '../../src/protocol/links.ts';
import { burst } from './burst.ts';
import { flood } from './flood.ts';
import { steady } from './steady.ts';
import { LoadUsers } from './users.ts';

const jobs = { flood, steady, burst };
export type Jobs = typeof jobs;

const SIZE_OPTIONS = {
  events: 'flood, burst: events in each round',
  rounds: 'flood, burst: rounds, after one to warm up',
  connections: 'flood: connections that publish',
  window: 'flood: events that each connection may have waiting for an OK',
  subscribers: 'steady, burst: connections that subscribe',
  authors: 'steady: connections that publish',
  rate: 'steady: events a second',
  seconds: 'steady: for how long',
};

function parseSize(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function addUrl(text: string, urls: string[] = []): string[] {
  const url = httpUrl(text);
  if (!isLoopback(new URL(url).hostname)) throw new InvalidArgumentError('The relay must be on loopback.');
  return [...urls, url];
}

program
  .addArgument(new Argument('<job>').choices(Object.keys(jobs)))
  .argument('<url...>', 'the relay, or each of its nodes', addUrl)
  .option('--channel <id>', 'where to post')
  .addHelpText(
    'after',
    '\nLOAD_KEYS holds the secret keys to sign in with, separated by spaces. Without it, no connection signs in.',
  );
for (const [name, description] of Object.entries(SIZE_OPTIONS)) program.option(`--${name} <n>`, description, parseSize);

const [job, urls]: [keyof Jobs, string[]] = program.parse().processedArgs;
const { channel, ...sizes } = program.opts();
const keys = process.env.LOAD_KEYS?.match(/\S+/g)?.map((key) => Key.parse(key));
const timings = await jobs[job](new LoadUsers(urls, channel, keys), sizes);
// The connections are still open.
process.stdout.write(`${JSON.stringify(timings)}\n`, () => process.exit());
