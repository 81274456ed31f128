// Uses strace to check that an event is on disk before the relay accepts it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findLockHolder } from '../../src/home/lock.ts';
import { describeWith, strace } from '../support/needs.ts';
import { killAll, Running, withDescendants } from '../support/processes.ts';
import { BIN } from '../support/programs.ts';
import { testScope } from '../support/scope.ts';
import { post, say, signed, Wire } from '../support/wire.ts';
import { startWorkspace } from '../support/workspace.ts';

/** `began` and `ended` are lines of the trace. They differ where another thread's call came in between. */
function callsIn(trace: string) {
  const calls: Array<{ text: string; began: number; ended: number }> = [];
  const unfinished = new Map<string, (typeof calls)[number]>();
  for (const [at, line] of trace.split('\n').entries()) {
    const [, thread, text = ''] = /^(\d+) +(.*)/.exec(line) ?? [];
    if (text.startsWith('<... ')) {
      const call = unfinished.get(thread);
      Object.assign(call, { text: call.text + text, ended: at });
    } else {
      calls.push({ text, began: at, ended: at });
      unfinished.set(thread, calls.at(-1));
    }
  }
  return calls;
}

/** What happened to one event, in order: its write to SQLite's log, the next flush of that, and the reply. */
function stepsOf(calls: ReturnType<typeof callsIn>, id: string, content: string) {
  const written = calls.find(({ text }) => /^pwrite64\(\d+<[^>]*-wal>/.test(text) && text.includes(content));
  const flushed = calls.find(
    ({ text, began }) => began > written?.ended && /^f(data)?sync\(\d+<[^>]*-wal>.*= 0$/.test(text),
  );
  const replied = calls.find(({ text }) => /^writev?\(\d+<(socket|TCP)/.test(text) && text.includes(id));
  const lines = { written: written?.ended, flushed: flushed?.ended, replied: replied?.began };
  const seen = Object.entries(lines).filter(([, line]) => line !== undefined);
  return seen.sort(([, a], [, b]) => a - b).map(([step]) => step);
}

describeWith(strace, 'a trace of system calls', (program) => {
  test("shows an event written and flushed before the socket's OK, and before an HTTP reply", async () => {
    const { ada, relay, url } = await startWorkspace({ run: 'relay' });
    const signer = { key: ada.home.key('identity') };
    const general = (await ada.client.channel('general')).id;
    await relay.stop();
    // The relay runs as strace's child, because many systems forbid attaching to a running process.
    const file = join(ada.dir, 'trace');
    const options = [
      '-f',
      '--seccomp-bpf',
      '-y',
      '-s8192',
      '-etrace=pwrite64,fsync,fdatasync,write,writev',
      '-o',
      file,
    ];
    const traced = new Running(program, [...options, process.execPath, BIN, 'relay'], { env: ada.env, cwd: ada.dir });
    testScope.atEnd(() => traced.alive && killAll(withDescendants([traced.pid])));
    await traced.ready();

    const bySocket = await (await Wire.as(url, signer)).publish(say(general, 'by socket'));
    const [byBridge, byOperation] = ['by bridge', 'by operation'].map((text) => signed(signer, say(general, text)));
    expect((await post(`${url}/events`, signer, byBridge)).body).toMatchObject({ accepted: true });
    await ada.client.call('publish', { event: byOperation });
    process.kill(findLockHolder(ada.home, 'relay').pid, 'SIGTERM');
    await traced.exited;

    const calls = callsIn(readFileSync(file, 'utf8'));
    const steps = [{ id: bySocket, content: 'by socket' }, byBridge, byOperation].map(({ id, content }) =>
      stepsOf(calls, id, content),
    );
    expect(steps).toEqual(Array(3).fill(['written', 'flushed', 'replied']));
  });
});
