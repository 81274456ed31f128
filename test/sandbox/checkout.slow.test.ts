// What an agent does to the owner's checkout must not leave anything unprotected in its next process.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { protectedPathsIn } from '../../src/host/sandbox/checkout.ts';
import { place } from '../agents/scripted.ts';
import { describeWith, sandbox } from '../support/needs.ts';
import { switchUser } from '../support/ordinary-user.ts';
import { scratchDir } from '../support/scope.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';

test('a repository is found behind thousands of folders, and a search that cannot finish is refused', () => {
  const checkout = scratchDir();
  for (let number = 0; number < 5000; number++) mkdirSync(join(checkout, `${number}`));
  mkdirSync(join(checkout, 'vendor/lib/.git'), { recursive: true });
  expect(protectedPathsIn(checkout)).toEqual([join(checkout, 'vendor/lib/.git')]);
  expect(() => protectedPathsIn(checkout, 100)).toThrow(/more than 100 folders/);
});

describeWith(sandbox, "an agent that takes away its folders' permissions", () => {
  test('hides nothing from the next sandbox, or from the warning', async () => {
    const { ada } = await startWorkspace({ run: 'relay', env: LONG_LEASE });
    const cwd = join(ada.dir, 'app');
    const setUp = `for it in app app/a/lib app/b/lib; do git init -q $it; done; cd app
      mkdir -p .tools/hooks; git config core.hooksPath .tools/hooks`;
    execFileSync('sh', ['-ec', setUp], { cwd: ada.dir });
    await place(ada, { name: 'scout', runtime: { type: 'exec', command: 'sh 2>&1; echo done' }, cwd, sandbox: true });
    switchUser(ada, 'an ordinary user');
    await ada.host.start();
    const run = async (script: string) => (await ada.run(['ask', 'scout', script])).stdout;

    expect(await run('chmod 300 a && chmod 600 b .tools && echo closed')).toContain('closed');
    const hooks = ['a/lib/.git/hooks/made', 'b/lib/.git/hooks/made', '.tools/hooks/made'];
    expect(await run(`chmod 700 a b .tools; touch made ${hooks.join(' ')}`)).toContain('done');
    expect(['made', ...hooks].filter((path) => existsSync(join(cwd, path)))).toEqual(['made']);

    expect(await run('touch .envrc; chmod 300 .')).toContain('during this turn: `.envrc`.');
    expect((await ada.run(['agents', 'restart', 'scout'])).stderr).toMatch(/cannot be listed.*chmod u\+rx/);
    execFileSync('chmod', ['700', '.', 'a', 'b', '.tools'], { cwd });
  });
});
