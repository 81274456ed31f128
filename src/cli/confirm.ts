import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { psEnvironment } from '../home/processes.ts';
import { isJson } from './output.ts';

/** Whether a person is reading and can answer. A script that captures the output is never asked. */
export const isInteractive = (): boolean => process.stdin.isTTY && process.stdout.isTTY && !isJson();

/** A background job, such as `wilco up &`, is suspended if it reads from its terminal. */
export function isInForeground(): boolean {
  const args = ['-o', 'pgid=', '-o', 'tpgid=', '-p', String(process.pid)];
  const { stdout } = spawnSync('ps', args, { env: psEnvironment(), encoding: 'utf8' });
  const [group, foregroundGroup] = stdout?.match(/-?\d+/g) ?? [];
  return group !== undefined && group === foregroundGroup;
}

/** Undefined at the end of input. */
export async function prompt(question: string): Promise<string | undefined> {
  process.stderr.write(`${question} `);
  const lines = createInterface({ input: process.stdin });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value?.trim();
}

/** Asks a yes-or-no question. An empty line gives the default. Anything else but a yes is a no, the end of input too. */
export async function confirm(question: string, { byDefault = false } = {}): Promise<boolean> {
  const answer = await prompt(`${question} ${byDefault ? '[Y/n]' : '[y/N]'}`);
  return answer === '' ? byDefault : /^y(es)?$/i.test(answer ?? '');
}
