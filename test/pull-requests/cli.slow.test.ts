import { beforeAll, expect, test } from 'vitest';
import { taskTools } from '../../src/mcp/tasks.ts';
import type { Machine } from '../support/machine.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';
import { createScriptedHost, EXPIRED, LINK, RED_CI, type ScriptedHost } from './lines-support.ts';

const workspace = sharedWorkspace({ run: 'relay', env: { WILCO_BUDGET: '0', WILCO_LEASE: '5m' } });

let ada: Machine;
let host: ScriptedHost;

beforeAll(async () => {
  ada = workspace.ada;
  host = await createScriptedHost(ada);
});

const print = async (...args: string[]) => (await ada.run(args)).stdout;

/** Runs a command while `act` plays the host. */
async function runWithHost(args: string[], act?: () => unknown, refusal?: string) {
  const running = ada.run(args);
  const { request, reply } = await host.nextCommand();
  await act?.();
  await reply(refusal);
  const { code, stdout } = await running;
  return { code, stdout, request };
}

test('`land --pr` prints the link, and a later push has a message of its own', async () => {
  const task = await host.startTask('fix the form');
  const refused = await ada.run(['land', task.id, '--auto-push']);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('Add --pr') });
  expect(await runWithHost(['land', task.id, '--pr'], undefined, 'The check has failed.')).toMatchObject({ code: 5 });

  const opened = await runWithHost(['land', task.id, '--pr', '--no-auto-push'], () => task.report({}));
  expect(opened.request).toMatchObject({ pr: true, autoPush: false, message: 'Fix the form' });
  expect(opened.stdout).toContain(`Opened pull request #12: 1 file, +1 -0.\n${LINK}\n`);

  const revision = await task.followUp();
  const pushed = await runWithHost(['land', task.id], () => task.report({ revision }));
  expect(pushed.request).toMatchObject({ pr: true, revision, message: 'Update to revision 2 by builder' });
  expect(pushed.request).not.toHaveProperty('autoPush');
  expect(pushed.stdout).toContain('Pushed revision 2 to pull request #12.');

  const switched = await runWithHost(['auto-push', task.id, 'on'], () => task.report({ revision, autoPush: true }));
  expect(switched).toMatchObject({ request: { autoPush: true }, stdout: expect.stringContaining('have not read') });
  const discarded = await runWithHost(['discard', task.id]);
  expect(discarded.stdout).toContain('pull request #12, which stays open');
  expect(await ada.run(['auto-push', task.id, 'off'])).toMatchObject({ code: 5 });
});

test('on another forge, `land --pr` prints the link that the forge gave', async () => {
  const task = await host.startTask('move it');
  const { stdout } = await runWithHost(['land', task.id, '--pr'], () => task.report({ state: 'pushed', number: null }));
  expect(stdout).toContain(`Pushed wilco/work: 1 file, +1 -0.\n${LINK}\nOpen a pull request at that link.`);
});

test("a task's text has its pull request, and no line that CI wrote passes for Wilco's", async () => {
  const task = await host.startTask('speed it up');
  await task.report({ checks: RED_CI, review: 'changes_requested', ignoredComments: 2, problem: EXPIRED });
  await task.followUp();
  const texts = await Promise.all([
    print('tasks', task.id),
    print('inbox'),
    ada.run(['wait', task.id, '--check']).then(({ stderr }) => stderr),
    taskTools.task.run({ id: task.id }, { wilco: ada.client }).then((lines) => lines.join('\n')),
  ]);
  for (const text of texts) {
    for (const part of [
      '#12 open, CI failed, changes requested',
      `${LINK}/checks/1`,
      '2 comments from people without write access',
      'Revision 2 is not pushed yet.',
      `\`wilco land ${task.short} --pr\``,
      'GitHub refused the token. Run `gh auth login` on laptop.',
    ])
      expect(text).toContain(part);
    expect(text).not.toMatch(/^\s*Land it with/m);
  }

  await task.report({ state: 'merged' });
  await task.merge('abcdef12'.repeat(5));
  expect(await print('why', 'abcdef12')).toMatch(/#12 merged\n.*pull request #12 was merged into main as abcdef12/s);
});

test('feedback that is over its budget is released by the command in its notice', async () => {
  const task = await host.startTask('tidy up');
  await task.report({}, [{ key: 'c1', type: 'comment', from: 'bo', text: 'Rename it.' }]);
  const notice = (await threadOf(ada.client, task.id)).at(-1)?.text ?? '';
  expect(notice).toContain("The feedback on @builder's pull request is held: this chain has used up its budget");
  const [, id = ''] = /`wilco resume (\w+)`/.exec(notice) ?? [];
  expect(await print('resume', id)).toContain("the pull request's feedback is next in line");

  await host.revise(await host.take());
  expect(await print('why', task.id)).toMatch(
    /@builder \(the pull request's feedback\) +done.*external: it began with a pull request's/s,
  );
});
