// Steers the agent of `puppet.js`.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import type { Machine } from '../support/machine.ts';
import { ROOT } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { place } from './scripted.ts';

async function readWhenWritten(path: string) {
  await until(`${path} is there`, () => existsSync(path));
  return JSON.parse(readFileSync(path, 'utf8'));
}

async function beginTurn(dir: string, turn: number) {
  const given = await readWhenWritten(join(dir, `${turn}.turn`));
  let step = 0;
  function sendOrder(order: object) {
    const name = join(dir, `${turn}-${++step}`);
    writeFileSync(`${name}.new`, JSON.stringify(order));
    renameSync(`${name}.new`, `${name}.order`);
    return `${name}.done`;
  }
  async function call(tool: string, input: object, shouldFail: boolean): Promise<string> {
    const { content, isError = false } = await readWhenWritten(sendOrder({ tool, input }));
    if (isError !== shouldFail) throw new Error(`${tool} ${isError ? 'failed' : 'did not fail'}: ${content[0].text}`);
    return content[0].text;
  }
  return {
    ...(given as { prompt: string; mcpServers: object[]; env: Record<string, string>; argv: string[] }),
    listTools: async () => (await readWhenWritten(sendOrder({ list: true }))).tools,
    /** The result of a tool that must succeed. */
    tool: (name: string, input = {}) => call(name, input, false),
    /** The error of a tool that must fail. */
    refused: (name: string, input = {}) => call(name, input, true),
    shell: (command: string): Promise<{ code: number; stdout: string; stderr: string }> =>
      readWhenWritten(sendOrder({ shell: command })),
    /** Ends the turn with this final message. */
    end: (text: string) => void sendOrder({ end: text }),
  };
}

export async function addPuppet(machine: Machine, name: string, spec: Partial<Parameters<typeof place>[1]> = {}) {
  const dir = join(machine.dir, name);
  mkdirSync(dir);
  const command = [process.execPath, join(ROOT, 'test/agents/puppet.js')].map(quote).join(' ');
  const { pubkey } = await place(machine, { name, runtime: { type: 'acp', command }, cwd: dir, ...spec });
  let taken = 0;
  return {
    dir,
    pubkey,
    /** Waits until the next turn has begun. */
    nextTurn: () => beginTurn(dir, ++taken),
    /** The turns that began, and that the test has not taken. */
    unexpectedTurns: () => readdirSync(dir).filter((file) => file.endsWith('.turn')).length - taken,
  };
}

export type Puppet = Awaited<ReturnType<typeof addPuppet>>;

/** An exec agent that answers "re: " and the request, less its mentions. */
export const addEcho = (machine: Machine, name: string, spec: Partial<Parameters<typeof place>[1]> = {}) =>
  place(machine, { name, runtime: { type: 'exec', command: "printf 're: '; tr -d @" }, ...spec });
