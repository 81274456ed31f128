import { createInterface } from 'node:readline';
import { isJson } from './output.ts';

/** Whether a person is reading and can answer. A script that captures the output is never asked. */
export const isInteractive = (): boolean => process.stdin.isTTY && process.stdout.isTTY && !isJson();

/** Asks a yes-or-no question. Anything but a yes is a no, the end of input included. */
export async function confirm(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^y(es)?$/i.test(value.trim());
}
