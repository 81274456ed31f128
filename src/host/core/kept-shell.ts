// A shell that stays open where an agent's commands run. Starting a sandbox takes far longer than a short script does.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { randomHex } from '../../protocol/keys.ts';
import { MINUTE } from '../../protocol/time.ts';
import { onAbort } from './clock.ts';
import { type Executor, killGroup, MAX_OUTPUT_LENGTH, type RunOptions } from './executor.ts';

/** Collects a stream up to a line that starts with `mark`. `rest` is null if the stream closes first. */
function readUntil(
  stream: Readable,
  mark: string,
  onOverflow: () => void,
): Promise<{ text: string; rest: string | null }> {
  const ending = new RegExp(`\\n${mark}(\\d*)\\n$`);
  let [text, tail] = ['', ''];
  return new Promise((resolve) => {
    const finish = (match?: RegExpExecArray | null): void => {
      stream.off('data', onData).off('close', onClose).pause();
      resolve(match ? { text: text.slice(0, -match[0].length), rest: match[1] ?? '' } : { text, rest: null });
    };
    const onClose = (): void => finish();
    const onData = (chunk: string): void => {
      text += chunk;
      tail = (tail + chunk).slice(-2 * mark.length);
      const match = ending.exec(tail);
      if (match) finish(match);
      else if (text.length > MAX_OUTPUT_LENGTH) onOverflow();
    };
    if (stream.destroyed) finish();
    else stream.on('data', onData).once('close', onClose).resume();
  });
}

const MAX_BINARY_BYTES = 1024 * 1024;

type Shell = ChildProcessWithoutNullStreams;

function endShell(shell: Shell): void {
  if (shell.pid && shell.exitCode === null && shell.signalCode === null) killGroup(shell.pid);
  for (const pipe of [shell.stdin, shell.stdout, shell.stderr]) pipe.destroy();
}

export class KeptShell {
  readonly #executor: Executor;
  #shell: Shell | undefined;

  constructor(executor: Executor) {
    this.#executor = executor;
  }

  /** As `runCommand`, for one script at a time, which must not read its input. Any failure ends the shell. */
  async run(script: string, { signal, timeoutMs = MINUTE }: Pick<RunOptions, 'signal' | 'timeoutMs'>): Promise<string> {
    const shell = this.#shell?.stdin.writable ? this.#shell : await this.#start();
    const mark = randomHex(16);
    const timeout = AbortSignal.timeout(timeoutMs);
    const removeListeners = [timeout, ...(signal ? [signal] : [])].map((it) => onAbort(it, () => endShell(shell)));
    if (shell.stdin.writable)
      shell.stdin.write(`(\n${script}\n); printf '\\n${mark}%s\\n' $?; printf '\\n${mark}\\n' >&2\n`);
    const onOverflow = (): void => endShell(shell);
    const [stdout, stderr] = await Promise.all([
      readUntil(shell.stdout, mark, onOverflow),
      readUntil(shell.stderr, mark, onOverflow),
    ]);
    for (const remove of removeListeners) remove();
    if (stdout.rest === '0') return stdout.text.replace(/\n$/, '');
    endShell(shell);
    signal?.throwIfAborted();
    const ending = timeout.aborted ? 'it took too long' : `it ended with ${stdout.rest ?? 'no status'}`;
    throw new Error(stderr.text.slice(-2000).trim() || ending);
  }

  /** For a script whose output is binary. Null if it fails, or prints too much to be worth holding as text. */
  async tryForBytes(script: string, options: Pick<RunOptions, 'signal' | 'timeoutMs'>): Promise<Buffer | null> {
    const mark = randomHex(8);
    const line = `{ ( ${script} ); printf '\\n%s\\n' "$?${mark}"; } | head -c ${MAX_BINARY_BYTES} | base64`;
    const [output, ending] = [Buffer.from(await this.run(line, options), 'base64'), `\n0${mark}\n`];
    return output.subarray(-ending.length).toString() === ending ? output.subarray(0, -ending.length) : null;
  }

  close(): void {
    if (this.#shell) endShell(this.#shell);
  }

  async #start(): Promise<Shell> {
    const { file, args, cwd, env, lost } = await this.#executor.prepare('exec /bin/sh -s', { cwd: '/' });
    const shell = spawn(file, args, { cwd, env, detached: true });
    await once(shell, 'spawn');
    this.#shell = shell;
    for (const stream of [shell.stdout, shell.stderr]) stream.setEncoding('utf8');
    // A shell that no longer reads has died, which its output reports.
    shell.stdin.on('error', () => undefined);
    // A program that a script started would keep the pipes open.
    shell.once('exit', () => killGroup(shell.pid as number));
    if (lost)
      shell.once(
        'exit',
        onAbort(lost, () => endShell(shell)),
      );
    return shell;
  }
}
