// The hook alone, against a host that misbehaves on cue. test/terminal-chats/ has it against the real one.
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withSocketPath } from '../../src/home/socket.ts';
import { Machine } from '../support/machine.ts';
import { type Env, Running } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { scratchDir, testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';

const captured = (name: string) => readFileSync(join(ROOT, `test/terminal-chats/payloads/claude-${name}.json`), 'utf8');
const [start, read] = [captured('SessionStart-resume'), captured('PostToolUse-read')];
const SILENT = { code: 0, stdout: '', stderr: '' };
const result = (outcome: object) => JSON.stringify({ result: { ...SILENT, ...outcome }, now: 0 });

function machineWithRunFolder(env?: Env) {
  const machine = new Machine(env);
  mkdirSync(machine.home.path('run'), { recursive: true });
  return machine;
}

/** Returns the list of the requests that the fake host receives. */
async function fakeHost({ home }: Machine, answer: (socket: Socket, count: number) => unknown) {
  const requests: Array<{ payload: Record<string, unknown>; pid: number }> = [];
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const chunks: Buffer[] = [];
    socket.unref().on('data', (chunk) => chunks.push(chunk));
    socket.on('end', () => answer(socket, requests.push(JSON.parse(Buffer.concat(chunks).toString()).hook)));
  });
  await withSocketPath(home, (path) => once(server.listen(path), 'listening'));
  testScope.atEnd(() => server.close());
  return requests;
}

async function hook(machine: Machine, input: string, env?: Env, ...flags: string[]) {
  const { code, stdout, stderr } = await machine.run(['hook', 'claude', ...flags], { input, env });
  return { code, stdout, stderr };
}

function waiter(machine: Machine, harness = process.pid) {
  const running = machine.spawn(['hook', 'claude', '--wait'], { CLAUDE_PID: String(harness) });
  running.child.stdin.end(start);
  const hasWrittenPid = () =>
    readFileSync(machine.home.path('run', `waiter-${harness}.pid`), 'utf8') === String(running.pid);
  return Object.assign(running, { findsNoHost: () => until('the waiter has found no host', hasWrittenPid) });
}

test("the hook forwards only the event and prints the host's reply, even if the home's path is too long for a socket", async () => {
  const machine = machineWithRunFolder({ WILCO_HOME: join(scratchDir(), 'long'.repeat(30)) });
  const requests = await fakeHost(machine, (socket) => socket.end(result({ stdout: 'é', stderr: 'no', code: 2 })));
  const { tool_response: _, ...event } = JSON.parse(read);
  const input = `\uFEFF${JSON.stringify({ ...JSON.parse(read), tool_input: { content: 'x'.repeat(2_000_000) } })}\r\n`;
  expect(await hook(machine, input, { WILCO_ROOMS: 'a', SECRET: 'b' })).toEqual({ stdout: 'é', stderr: 'no', code: 2 });
  const { PATH, HOME } = machine.env;
  const payload = { ...event, tool_input: { content: 'x'.repeat(100_000) } };
  const env = { PATH, HOME, WILCO_ROOMS: 'a' };
  expect(requests).toEqual([{ harness: 'claude', wait: false, pid: expect.any(Number), env, payload }]);
});

test.each([
  ['is not running', undefined, 'Wilco is not running'],
  ['refuses', (socket) => socket.end('{"failure": {"message": "No."}}'), 'Wilco: No.'],
  ['hangs up', (socket) => socket.end(), 'the connection closed'],
  ['talks nonsense', (socket) => socket.end('<'), 'wilco doctor'],
  ['is frozen', () => undefined, 'no reply in 3 s'],
])('when the host %s, the hook says so only at the start of a session', async (_, answer, message) => {
  const machine = machineWithRunFolder();
  if (answer) await fakeHost(machine, answer);
  const inputs = [start, read, captured('SessionStart-compact')];
  const [first, ...later] = await Promise.all(inputs.map((input) => hook(machine, input)));
  expect({ ...first, stdout: JSON.parse(first.stdout) }).toEqual({
    ...SILENT,
    stdout: { systemMessage: expect.stringContaining(message) },
  });
  expect(later).toEqual([SILENT, SILENT]);
});

test('it does nothing with bad input, in a hosted runtime, or as the waiter of `claude -p`', async () => {
  const machine = machineWithRunFolder();
  const requests = await fakeHost(machine, (socket) => socket.end(result({ code: 2 })));
  const outcomes = await Promise.all([
    ...['', '{', 'null', '[]'].map((input) => hook(machine, input)),
    hook(machine, start, { WILCO_AGENT: 'scout' }),
    hook(machine, start, { CLAUDE_CODE_ENTRYPOINT: 'sdk-cli' }, '--wait'),
  ]);
  expect([outcomes, requests]).toEqual([outcomes.map(() => SILENT), []]);
});

test('with no host only the newest waiter stays, and it survives a host that hangs up', async () => {
  const machine = machineWithRunFolder();
  const first = waiter(machine);
  await first.findsNoHost();
  const second = waiter(machine);
  expect(await first.exited).toBe(0);

  const requests = await fakeHost(machine, (socket, count) => socket.end(count > 1 ? result({ code: 2 }) : ''));
  expect(await second.exited).toBe(2);
  expect(requests.map(({ pid }) => pid)).toEqual([second.pid, second.pid]);
  expect(readdirSync(machine.home.path('run'))).toEqual(['host.sock']);
});

test('a waiter ends when its harness has gone', async () => {
  const machine = machineWithRunFolder();
  const requests = await fakeHost(machine, () => undefined);
  const harness = new Running('cat', [], { env: machine.env, cwd: machine.dir });
  const waiting = waiter(machine, harness.pid);
  await until('the host holds the waiter', () => requests.length).finally(() => harness.end('SIGKILL'));
  expect(await waiting.exited).toBe(0);
});
