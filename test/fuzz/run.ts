// Starts the fuzzer's process, under a cap on its memory and on the time for one input.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { Shape } from './inputs.ts';

export interface Plan {
  seed: number;
  /** The targets to run. All, if left out. */
  names?: string[];
  /** For each target: a number of inputs, or seconds of CPU time. Only a run for a time judges growth. */
  inputs?: number;
  seconds?: number;
}

export interface Report {
  target: string;
  index: number;
  input: string | Shape;
  problem?: string;
}

const HEAP_MIB = 512;
const HANG_MS = 60_000;

export async function fuzz(plan: Plan): Promise<{ inputs: number; findings: Report[] }> {
  const script = fileURLToPath(new URL('child.ts', import.meta.url));
  const args = [`--max-old-space-size=${HEAP_MIB}`, '--import', 'tsx', script, JSON.stringify(plan)];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const guard = setTimeout(() => child.kill('SIGKILL'), HANG_MS);
  const findings: Report[] = [];
  let [inputs, last]: [number, Report] = [0, { target: 'the start', index: 0, input: '' }];
  for await (const line of createInterface({ input: child.stdout })) {
    guard.refresh();
    last = JSON.parse(line);
    if (last.problem === undefined) inputs++;
    else findings.push(last);
  }
  const [code, signal] = await closed;
  clearTimeout(guard);
  const problem = child.killed ? `no result in ${HANG_MS / 1000} s` : `the process ended with ${signal ?? code}`;
  return { inputs, findings: code === 0 ? findings : [...findings, { ...last, problem }] };
}
