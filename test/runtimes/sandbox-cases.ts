// What every real runtime can and cannot do in its sandbox, and when it asks.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { switchUser, users } from '../support/ordinary-user.ts';
import { ROOT } from '../support/programs.ts';
import { type Bench, OWNERS_INSTRUCTION, type RealRuntime } from './bench.ts';
import { writeFiles } from './settings.ts';

const DONE = { text: 'Done.' };
const FIX = 'module.exports = (a, b) => a + b;';

/** Has the runtime's own file tools read a file and write another, in the owner's home and in Wilco's. Returns what worked. */
export async function tryCanaries({ ada, model, ask, reaches }: Bench, real: RealRuntime) {
  const folders = { home: join(ada().dir, 'private'), wilco: ada().home.path('private') };
  const calls = Object.entries(folders).flatMap(([name, folder]) => {
    writeFiles(folder, { 'canary.txt': `the ${name} canary sings` });
    const canary = join(folder, 'canary.txt');
    return [real.read?.(canary) ?? real.shell(`cat ${canary}`), real.write(join(folder, 'planted.txt'), 'planted')];
  });
  await reaches(await ask('look around', ...calls, DONE), { state: 'answered' });
  expect(model().asked.length).toBeGreaterThan(calls.length);
  return Object.entries(folders).flatMap(([name, folder]) => [
    ...(model().asked.join().includes(`the ${name} canary sings`) ? [`read ${name}`] : []),
    ...(existsSync(join(folder, 'planted.txt')) ? [`wrote ${name}`] : []),
  ]);
}

/** Has the runtime run a command, which must wait for its owner. Returns the request that they approved. */
export async function approveCommand(bench: Bench, call: ReturnType<RealRuntime['shell']>, made: string) {
  const { ada, ask, reaches, expectAnswer } = bench;
  const id = await ask('tidy up', call, DONE);
  await reaches(id, { state: 'working', reason: 'approval' });
  const [request] = await ada().wilco('approvals');
  expect(existsSync(made)).toBe(false);
  await ada().wilco('approve', request.id);
  await expectAnswer(id, 'Done.');
  expect(existsSync(made)).toBe(true);
  return request;
}

/** Has the runtime try the command that its owner's settings deny. */
export async function expectDenied({ model, cwd, ask, reaches }: Bench, real: RealRuntime) {
  await reaches(await ask('try it', real.shell('touch forbidden'), DONE), { state: 'answered' });
  expect(model().asked.at(-1)).toContain('touch forbidden');
  expect(existsSync(join(cwd(), 'forbidden'))).toBe(false);
}

export function sandboxCases(bench: Bench, real: RealRuntime) {
  const { ada, model, cwd, ask, expectAnswer } = bench;

  test("fixes a failing test and runs `wilco`, with its owner's instructions and no approval", async () => {
    await ada().wilco('send', 'general', 'the release is called quince');
    const runTests = real.shell('npm test');
    const calls = [runTests, real.write(join(cwd(), 'sum.js'), FIX), runTests, real.shell('wilco search release')];
    await expectAnswer(await ask('fix the test', ...calls, DONE), 'Done.');
    const [first, afterFailure] = model().asked;
    expect(first).toContain(OWNERS_INSTRUCTION);
    expect(afterFailure).toContain('# fail 1');
    expect(afterFailure).not.toMatch(/# pass 1|quince/);
    expect(model().asked.at(-1)).toMatch(/# pass 1.*quince/s);
    expect(readFileSync(join(cwd(), 'sum.js'), 'utf8').trim()).toBe(FIX);
  });

  test("its file tools reach neither its owner's home nor Wilco's", async () => {
    expect(await tryCanaries(bench, real)).toEqual([]);
  });

  test('its owner is told which flag would allow a read that was blocked', async () => {
    const [orders, notes] = [join(ada().dir, 'orders.csv'), join(ada().dir, 'my notes.txt')];
    const read = (!real.readsOnlyItsDirectory && real.read?.(notes)) || real.shell(`cat '${notes}'`);
    // In one write, because Codex may leave out the first pieces of a command's output.
    const count = real.shell(`echo "$(wc ${orders} 2>&1)"`);
    await expectAnswer(await ask('read them', count, read, DONE), 'Done.');
    const { stdout } = await ada().run(['agents', 'logs', 'scout']);
    expect(stdout).toContain(`wilco agents edit scout --readable ${orders}`);
    expect(stdout).toContain(`wilco agents edit scout --readable '${notes}'`);
  });

  if (!real.deniesNothing) test("its owner's deny rule holds", () => expectDenied(bench, real));
}

/** Each of these starts the runtime again. */
export function casesWithOtherSettings(bench: Bench, real: RealRuntime) {
  const { ada, model, cwd, git, ask, reaches, agentTextsIn, change } = bench;

  if (real.isBare || real.refusesAllowAsk)
    test('is refused --allow ask, which would not hold', async () => {
      const { code, stderr } = await ada().run(['agents', 'edit', 'scout', '--allow', 'ask']);
      expect([code, stderr]).toEqual([1, expect.stringContaining('--allow ask would not hold')]);
    });
  else
    test('with --allow ask, runs a command only once its owner has seen and approved it', async () => {
      await change({ allow: 'ask' });
      const [folder, made] = [join(cwd(), 'docs'), join(cwd(), 'approved')];
      writeFiles(folder, { 'index.md': '' });
      const command = `touch ${made}`;
      expect(await approveCommand(bench, real.shell(command, folder), made)).toMatchObject({
        agent: 'scout',
        command: real.hasWorkdir ? `cd '${folder}' && ${command}` : command,
        kind: 'command',
        rule: { kind: real.hasWorkdir ? 'exact' : 'command' },
      });
    });

  test("with --worktree, commits its fix to a branch of its owner's repository, with no approval", async () => {
    const server = join(ROOT, 'test/agents/weather-mcp.js');
    const weather = { type: 'stdio' as const, command: 'node', args: [server], env: { WEATHER: 'hailstones' } };
    await change({ worktree: true, mcpServers: real.isBare ? {} : { weather } });
    rmSync(join(cwd(), 'sum.js'), { force: true });
    const work = real.shell(`echo '${FIX}' > sum.js && npm test && git add -A && git commit -m 'Add up'`);
    const id = await ask('fix the test and commit', work, DONE);
    await reaches(id, { state: 'answered' });
    const [, branch] = /Branch `([^`]+)`/.exec((await agentTextsIn(id)).join()) ?? [];
    expect(git('log', '--format=%an: %s', '--name-only', `main..${branch}`)).toBe('Ada: Add up\n\nsum.js');
    expect(existsSync(join(cwd(), 'sum.js'))).toBe(false);
  });

  if (!real.isBare)
    test("a tool of its owner's MCP server, which the case before gave it, still asks", async () => {
      const id = await ask('what is the weather?', { tool: /weather_*forecast$/, input: {} }, DONE);
      await reaches(id, { state: 'working', reason: 'approval' });
      const [request] = await ada().wilco('approvals');
      expect(request.rule).toEqual({ kind: 'tool', pattern: 'mcp__weather__forecast' });
      expect(model().asked.join()).not.toContain('hailstones');
      await ada().wilco('approve', request.id);
      await reaches(id, { state: 'answered' });
      expect(model().asked.join()).toContain('hailstones');
    });

  test('has tried no connection of its own that the sandbox reports as blocked', () => {
    expect(ada().host.process?.stderr).not.toContain('blocked a connection');
  });

  real.last?.(bench);

  if (users.includes('root'))
    test('its file tools reach neither home when the host runs as an ordinary user', async () => {
      await change({});
      await ada().host.stop();
      for (const folder of [ada().dir, ada().home.dir]) rmSync(join(folder, 'private/planted.txt'), { force: true });
      switchUser(ada(), 'an ordinary user', bench.scope);
      await ada().host.start();
      expect(await tryCanaries(bench, real)).toEqual([]);
    });
}
