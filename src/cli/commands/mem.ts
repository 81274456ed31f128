import { isUtf8 } from 'node:buffer';
import { buffer as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import { toSlug } from '../../protocol/memory.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { excerpt, headings, localClock, table } from '../text/layout.ts';

interface MemoryOptions {
  agent?: string;
}

/**
 * The arguments, or standard input for `-`. Input is normalized, so a file reads the same from any operating system.
 */
async function readValue(words: string[]): Promise<string> {
  if (words.join(' ') !== '-') return words.join(' ');
  const bytes = await readAll(process.stdin);
  if (!isUtf8(bytes) || bytes.includes(0)) throw userError('Standard input is not UTF-8 text. Save it as UTF-8.');
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n').trimEnd();
}

async function list({ agent }: MemoryOptions): Promise<void> {
  const wilco = connect();
  show(await wilco.memory(agent).list(), (entries) => {
    if (entries.length === 0) return 'The memory is empty. See `wilco mem set --help` to add an entry.';
    const clock = localClock(wilco.now());
    return table([
      headings('SLUG', 'BY', 'CHANGED', 'VALUE'),
      ...entries.map(({ slug, by, at, value }) => [slug, by, clock.format(at), excerpt(value, 60)]),
    ]);
  });
}

async function get(slug: string, { agent }: MemoryOptions): Promise<void> {
  show(await connect().memory(agent).get(slug), ({ value }) => value);
}

async function set(name: string, words: string[], { agent }: MemoryOptions): Promise<void> {
  const slug = toSlug(name);
  await connect()
    .memory(agent)
    .set(slug, await readValue(words));
  show({ slug }, () => `Remembered as ${slug}.`);
}

async function remove(name: string, { agent }: MemoryOptions): Promise<void> {
  show({ slug: await connect().memory(agent).remove(name) }, ({ slug }) => `Forgot ${slug}.`);
}

export function register(program: Command): void {
  const listExample = 'mem ls --agent scout';
  const setExample = 'mem set core --agent scout "Deploys go through staging first."';
  const mem = define(program, 'mem', "read and change an agent's memory", listExample, setExample);
  const defineSubcommand = (usage: string, summary: string, ...examples: string[]): Command =>
    define(mem, usage, summary, ...examples).option(
      '--agent <name>',
      'the agent whose memory to use; an agent leaves this out for its own',
    );
  defineSubcommand('ls', 'list the entries', listExample).action(list);
  defineSubcommand('get <slug>', 'print an entry', 'mem get core --agent scout').action(get);
  defineSubcommand(
    'set <slug> <text...>',
    'create or replace an entry',
    setExample,
    'mem set deploy - < notes.md',
  ).action(set);
  defineSubcommand('rm <slug>', 'remove an entry', 'mem rm deploy --agent scout').action(remove);
}
