import { isUtf8 } from 'node:buffer';
import { buffer as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import { toSlug } from '../../protocol/memory.ts';
import { define } from '../help.ts';
import { refuse } from '../input.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { excerpt, headings, localClock, table } from '../text/layout.ts';

interface Whose {
  agent?: string;
}

/** The words given, or standard input for `-`, which reads the same whichever system saved it. */
async function valueIn(words: string[]): Promise<string> {
  if (words.join(' ') !== '-') return words.join(' ');
  const bytes = await readAll(process.stdin);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse('Standard input is not UTF-8 text. Save it as UTF-8.');
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n').trimEnd();
}

async function list({ agent }: Whose): Promise<void> {
  const wilco = connect();
  show(await wilco.memory(agent).list(), (entries) => {
    if (entries.length === 0) return 'Nothing is remembered. `wilco mem set --help` shows how to add something.';
    const clock = localClock(wilco.now());
    return table([
      headings('SLUG', 'BY', 'CHANGED', 'VALUE'),
      ...entries.map(({ slug, by, at, value }) => [slug, by, clock.format(at), excerpt(value, 60)]),
    ]);
  });
}

async function get(slug: string, { agent }: Whose): Promise<void> {
  show(await connect().memory(agent).get(slug), ({ value }) => value);
}

async function set(typed: string, words: string[], { agent }: Whose): Promise<void> {
  const slug = toSlug(typed);
  await connect()
    .memory(agent)
    .set(slug, await valueIn(words));
  show({ slug }, () => `Remembered as ${slug}.`);
}

async function remove(typed: string, { agent }: Whose): Promise<void> {
  show({ slug: await connect().memory(agent).remove(typed) }, ({ slug }) => `Forgot ${slug}.`);
}

export function register(program: Command): void {
  const first = 'mem ls --agent scout';
  const setCore = 'mem set core --agent scout "Deploys go through staging first."';
  const mem = define(program, 'mem', "read and change an agent's memory", first, setCore);
  const verb = (usage: string, summary: string, ...examples: string[]): Command =>
    define(mem, usage, summary, ...examples).option('--agent <name>', 'whose memory; an agent leaves this out');
  verb('ls', 'list the entries', first).action(list);
  verb('get <slug>', 'print one', 'mem get core --agent scout').action(get);
  verb('set <slug> <text...>', 'write one, in place of what it held', setCore, 'mem set deploy - < notes.md').action(
    set,
  );
  verb('rm <slug>', 'remove one', 'mem rm deploy --agent scout').action(remove);
}
