import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { sendCommand } from '../../src/client/control.ts';
import { Terminal } from '../runtimes/terminal.ts';
import type { Machine } from '../support/machine.ts';
import { describeWith, tmux } from '../support/needs.ts';
import { BIN } from '../support/programs.ts';
import { testScope } from '../support/scope.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository, RUN_REQUEST } from './support.ts';

const workspace = sharedWorkspace();
const WILCO = `${process.execPath} ${BIN}`;
const CHECK = 'while test -e ~/hold; do sleep 0.05; done; test ! -e bad || { echo bad is here; exit 1; }';

let ada: Machine;
let bo: Machine;
let app: ReturnType<typeof makeRepository>;

beforeAll(async () => {
  ada = workspace.ada;
  bo = await workspace.addPerson('bo');
  app = makeRepository(ada, 'app', 'seq 20 > main.txt; seq 50 > old.txt');
  writeFileSync(join(ada.dir, 'on-check'), 'true');
  await addBuilder(ada, 'builder', app.dir);
});

async function expectRefusal(machine: Machine, args: string[], code: number, text: string | RegExp) {
  const result = await machine.run(args);
  expect(result).toMatchObject({ code, stdout: '' });
  expect(result.stderr).toMatch(text);
  return result.stderr;
}

test('a piped diff applies byte for byte, and others get only its list of files', async () => {
  const edits = String.raw`printf 'a\r\nb\r\n' > crlf; printf 'caf\351' > latin1; printf '\0\1\2' > binary;
    echo x > "$(printf 'odd\n"é" name')"; mv old.txt new.txt; chmod +x main.txt`;
  const { id, revision } = await ask(ada, 'builder', edits);
  app.sh(`git clone -q . ../copy; cd ../copy; ${WILCO} diff ${id.slice(0, 8)} | git apply --index 2>&1`);
  expect(app.sh('git -C ../copy write-tree')).toBe(app.sh(`git rev-parse ${revision}^{tree}`));

  const json = await ada.wilco('diff', id, 'latin1', 'old.txt');
  expect(json).toMatchObject({
    revision,
    files: [
      { path: 'latin1', status: 'added', added: 1, removed: 0 },
      { path: 'new.txt', status: 'renamed' },
    ],
  });
  expect(Buffer.from(json.patchBase64, 'base64').toString('latin1')).toContain('+café\n');

  const { stdout } = await bo.run(['diff', id, '--stat']);
  expect(stdout).toContain(String.raw`"odd\n\"é\" name"`);
  expect(stdout).toContain('main.txt  (mode 100644 -> 100755)');
  await expectRefusal(bo, ['diff', id], 3, '--stat');
  await expectRefusal(bo, ['land', id], 3, 'only ada can land it');

  await ask(ada, 'builder', 'mkdir sub; touch sub/deep', id);
  await expectRefusal(ada, ['diff', id, 'deep'], 1, 'Did you mean sub/deep?');

  await ask(ada, 'builder', 'seq 900000 > huge; echo y > small', id);
  await expectRefusal(ada, ['diff', id], 4, 'lacks huge (too large to store)');
  const partial = await ada.run(['diff', id, '--turn', '--partial']);
  expect(partial.stdout.match(/^diff .*/gm)).toEqual(['diff --git a/small b/small']);

  for (const _ of [1, 2]) expect(await ada.wilco('discard', id)).toMatchObject({ state: 'discarded' });
  await expectRefusal(ada, ['land', id], 5, 'already discarded');
});

test('`ask` returns before the check, and `land` refuses until the reviewed revision has passed', async () => {
  const flags = ['--exec', RUN_REQUEST, '--cwd', app.dir, '--worktree', '--check', CHECK, '--check-timeout', '90s'];
  const { pubkey, settings } = await ada.wilco('agents', 'add', 'tested', ...flags);
  expect(settings.checkTimeout).toBe(90_000);
  app.sh('touch ~/hold');
  const asked = await ada.run(['ask', 'tested', '--channel', 'general', 'touch bad']);
  expect(asked).toMatchObject({ code: 0, stdout: expect.stringMatching(/^done\n\nBranch `.*`\.\n$/) });
  const [{ id, revision: old }] = await ada.wilco('tasks', '--since', '1h');
  expect(asked.stderr).toContain(`1 file, +0 -0; check running.\nReview it with \`wilco diff ${id.slice(0, 8)}\`.`);
  expect((await ada.wilco('wait', id)).deliveries).toMatchObject([{ state: 'answered' }]);
  await expectRefusal(ada, ['land', id], 5, 'The check has not finished');

  app.sh('rm ~/hold');
  const waited = await ada.run(['wait', id, '--check']);
  expect([waited.code, waited.stderr]).toEqual([6, expect.stringContaining('| bad is here')]);
  await expectRefusal(ada, ['land', id], 5, '--force');
  expect((await ada.run(['inbox'])).stdout).toContain('touch bad waits for your review');
  const { stdout: why } = await ada.run(['why', id]);
  expect(why).toContain('@tested (the check)  done in');
  expect(why).not.toMatch(/background|result|saw it/);

  await ask(ada, 'tested', 'mv bad good', id);
  await sendCommand(ada.client, pubkey, 'stop');
  expect((await ada.run(['check', id, '--timeout', '1ms'])).code).toBe(7);
  expect((await threadOf(ada.client, id)).at(-1)?.text).toContain("The check of @tested's work is held");
  await sendCommand(ada.client, pubkey, 'start');
  const { revision } = await ada.wilco('check', id);
  for (const typed of [old, 'ffffffff', '']) await expectRefusal(ada, ['land', id, '--revision', typed], 5, 'revision');
  const landed = await ada.wilco('land', id, '--revision', revision.slice(0, 7), '--message', 'Add good');
  expect(landed).toMatchObject({ state: 'landed', commit: app.sh('git rev-parse main') });
  expect((await ada.run(['land', id])).stdout).toContain('already landed');
  expect(app.sh('git log --format=%s')).toBe('Add good\nStart');

  const { now: _, ...ofMessage } = await ada.wilco('why', id);
  expect(await ada.wilco('why', landed.commit.slice(0, 7))).toMatchObject({ ...ofMessage, task: { id } });
  expect(app.sh(`${WILCO} why HEAD`)).toMatch(/asked by +ada.*check +passed.*ada landed it on main/s);
  const copy = app.sh('git commit-tree -p main~ -m "$(git log -1 --format=%B)" -m "(a copy)" main^{tree}');
  expect(app.sh(`${WILCO} why ${copy} 2>&1`)).toMatch(/cherry-picked.*asked by +ada/s);
  expect(app.sh(`${WILCO} why HEAD~ 2>&1 || echo $?`)).toMatch(/is not from a task.*\n1$/);
});

test('a conflict prints the command that hands it to the agent, and a follow-up lands as a commit of its own', async () => {
  const { id } = await ask(ada, 'builder', 'sed -i 1cagent main.txt');
  app.sh('sed -i 1cada main.txt; git commit -qam Mine');
  const command = `wilco ask builder --reply-to ${id.slice(0, 8)} "Resolve the conflict."`;
  await expectRefusal(ada, ['land', id], 5, command);
  await ada.wilco('ask', 'builder', '--reply-to', id.slice(0, 8), 'sed -i "/^[<=>]/d" main.txt');
  await ada.wilco('land', id);
  expect(readFileSync(join(app.dir, 'main.txt'), 'utf8')).toMatch(/^agent\nada\n2\n/);

  await ask(ada, 'builder', 'touch first second', id);
  const why = app.sh(`${WILCO} why HEAD`);
  expect(why).toMatch(/state +landed.*changes +1 file, \+1 -0/s);
  expect(why).not.toContain('wilco land');
  await ada.wilco('land', id);
  expect(app.sh('git log -2 --format=%s')).toBe('Touch first second\nSed -i 1cagent main.txt');
});

test('`--check` waits for a later turn of the task, but not for the turn of the agent that runs it', async () => {
  await addBuilder(ada, 'careless', app.dir, { check: 'test ! -e bad' });
  await addBuilder(ada, 'lead', ada.folder('office'), { worktree: false });
  const { answer } = await ask(ada, 'lead', `wilco ask careless --check 'touch bad' > /dev/null; echo "exit $?"`);
  expect(answer).toContain('exit 6');

  app.sh('touch ~/hold');
  const { id: passed } = await ask(ada, 'builder', 'touch good');
  await ada.client.send('general', '@builder while test -e ~/hold; do sleep 0.05; done', { replyTo: passed });
  expect((await ada.run(['wait', passed, '--check', '--timeout', '1s'])).code).toBe(7);
  app.sh('rm ~/hold');
  expect((await ada.run(['wait', passed, '--check'])).code).toBe(0);
});

test('a task with changes in two repositories lands one at a time, and one with none says so', async () => {
  await addBuilder(ada, 'librarian', makeRepository(ada, 'lib').dir);
  const { id } = await ask(ada, 'builder', 'true');
  await expectRefusal(ada, ['land', id], 5, 'the task has no changes');
  for (const name of ['builder', 'librarian']) await ask(ada, name, 'touch both', id);
  const refusal = await expectRefusal(ada, ['land', id], 1, 'several repositories');
  const [, words = ''] = /wilco (land .*?) +# lib/.exec(refusal) ?? [];
  expect(await ada.wilco(...words.split(' '))).toMatchObject({ state: 'review' });
  expect(await ada.wilco('land', id)).toMatchObject({ state: 'landed' });
});

describeWith(tmux, 'on a terminal', () => {
  test('`ask` stays for the check, and `diff` spells out control characters', async () => {
    await addBuilder(ada, 'painter', app.dir, { check: 'true' });
    const request = String.raw`printf 'a\033[2Jb\r\n' > text; printf '\0' > binary`;
    const script = `${WILCO} ask painter "$0"; ${WILCO} diff $(${WILCO} tasks | awk '/painter/ { print $1 }')`;
    const terminal = new Terminal(['sh', '-c', script, request], { cwd: ada.dir, env: ada.env }, testScope);
    await terminal.shows(String.raw`+a\u{1b}[2Jb^M`);
    expect(terminal.screen).toMatch(/check passed\.\nReview it with .* Land it with .*A binary file\./s);
  });
});
