// Sets up a scripted agent, and reads what it recorded.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type HostedAgent, readAgent } from '../../src/home/agents.ts';
import { isPaired, pairHost } from '../../src/host/link/pair.ts';
import { placeAgent } from '../../src/host/provision/place.ts';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import type { Machine } from '../support/machine.ts';
import { ROOT } from '../support/programs.ts';
import { until } from '../support/until.ts';

export type Step = Record<string, unknown>;
export type RuntimeType = 'acp' | 'exec';
type Spec = Parameters<typeof placeAgent>[1];

export class Script {
  readonly dir: string;

  /** `turns` has the steps of each turn; the last repeats. */
  constructor(dir: string, turns: Step[][]) {
    this.dir = dir;
    mkdirSync(dir, { recursive: true });
    this.rewrite(turns);
  }

  rewrite(turns: Step[][]) {
    writeFileSync(join(this.dir, 'script.json'), JSON.stringify(turns));
  }

  static path = (type: RuntimeType) => join(ROOT, `test/agents/${type}.js`);

  static runtime = (type: RuntimeType) => ({
    type,
    command: [process.execPath, Script.path(type)].map(quote).join(' '),
  });

  recorded(name: 'turns' | 'children' | 'closed' | 'refused') {
    const path = join(this.dir, `${name}.jsonl`);
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  get turns() {
    return this.recorded('turns');
  }

  /** Waits until its nth turn has begun, and returns what that was given. */
  turn = (n: number) => until(`turn ${n} has begun in ${this.dir}`, () => this.turns[n - 1]);

  child = () => until(`a child is started in ${this.dir}`, () => this.recorded('children')[0]);

  /** Has the provider refuse every call with this error, until `repair`. */
  outage(error: { code?: number; message: string; data?: unknown }) {
    writeFileSync(join(this.dir, 'outage.tmp'), JSON.stringify(error));
    renameSync(join(this.dir, 'outage.tmp'), join(this.dir, 'outage.json'));
  }

  /** Has every process from now on exit in its handshake, with these words and the code 9, until `repair`. */
  break = (words: string) => writeFileSync(join(this.dir, 'broken'), words);

  repair() {
    for (const name of ['outage.json', 'broken']) rmSync(join(this.dir, name), { force: true });
  }

  /** Lets every `{wait: gate}` pass. */
  open = (gate: string) => writeFileSync(join(this.dir, gate), '');
}

/** Places an agent on a machine's host, which need not be running. It has no sandbox unless `spec` says so. */
export async function place(machine: Machine, spec: Pick<Spec, 'name' | 'runtime'> & Partial<Spec>) {
  const { home, client } = machine;
  if (!isPaired(home)) await pairHost(home, (await client.call('links.pair', {})).url);
  const defaults = { cwd: machine.dir, env: {}, respondTo: 'owner' as const, parallel: 1, sandbox: false };
  return placeAgent(home, { ...defaults, ...spec }, (pubkey) => client.attest(pubkey));
}

export async function addScripted(
  machine: Machine,
  name: string,
  turns: Step[][],
  { type = 'acp', ...spec }: { type?: RuntimeType } & Partial<Spec> = {},
) {
  const script = new Script(join(machine.dir, name), turns);
  const { pubkey } = await place(machine, { name, runtime: Script.runtime(type), cwd: script.dir, ...spec });
  return Object.assign(script, { pubkey, agent: readAgent(machine.home, pubkey) as HostedAgent });
}
