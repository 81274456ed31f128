import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { onBothEngines } from '../support/engines.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { scratchDir, testScope } from '../support/scope.ts';
import { startWorkspace } from '../support/workspace.ts';
import type { RealRuntime } from './bench.ts';
import { describeRuntime } from './cases.ts';
import { startModel } from './model.ts';
import { tryCanaries } from './sandbox-cases.ts';
import { claudeVariables, offlineEnv } from './settings.ts';

const claude: RealRuntime = {
  model: { chosen: 'claude-haiku-4-5', asked: 'claude-haiku-4-5' },
  settings(url) {
    const { ANTHROPIC_BASE_URL, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: _, ...env } = claudeVariables(url);
    const settings = { env: { ANTHROPIC_BASE_URL }, permissions: { deny: ['Bash(touch forbidden)'] } };
    return { env, files: { '.claude/settings.json': JSON.stringify(settings) } };
  },
  instructions: '.claude/CLAUDE.md',
  write: (file_path, content) => ({ tool: /^Write$/, input: { file_path, content } }),
  read: (file_path) => ({ tool: /^Read$/, input: { file_path } }),
  shell: (command) => ({ tool: /^Bash$/, input: { command } }),
  more({ ask, agentTextsIn, eventually }) {
    test('runs one of its slash commands, without the model', async () => {
      const id = await ask('/context', { text: 'From the model.' });
      const [output] = await eventually(
        'it answers',
        () => agentTextsIn(id),
        ({ length }) => length > 0,
      );
      expect(output).toMatch(/context usage/i);
    });
  },
  last(bench) {
    const { ada, model, cwd, ask, expectAnswer, agentTextsIn, eventually, change } = bench;
    const approveNext = async () => {
      const [request] = await eventually(
        'it asks',
        () => ada().wilco('approvals'),
        (open) => open.length > 0,
      );
      await ada().wilco('approve', request.id);
      return request.command;
    };

    test("a background command's report arrives in the thread, after an approval of its own", async () => {
      await change({ allow: 'ask' });
      const [gate, stamp] = [join(cwd(), 'built'), join(cwd(), 'stamp')];
      const build = { command: `until test -e ${gate}; do sleep 0.1; done; touch ${gate}`, run_in_background: true };
      const id = await ask('build it', { tool: /^Bash$/, input: build }, { text: 'I will report.' });
      await approveNext();
      await eventually(
        'it answers',
        () => agentTextsIn(id),
        ({ length }) => length > 0,
      );
      await expectAnswer(id, 'I will report.');

      model().play(claude.write(stamp, 'passed at noon'), { text: 'THE BUILD PASSED' });
      writeFileSync(gate, '');
      expect(await approveNext()).toContain('passed at noon');
      const said = await eventually(
        'it reports',
        () => agentTextsIn(id),
        ({ length }) => length > 1,
      );
      expect(said).toEqual(['I will report.', 'THE BUILD PASSED']);
    });

    test("reads its task's diff with the tool and in its sandboxed shell, with no approval", async () => {
      await change({ worktree: true });
      const id = await ask('add a note', claude.shell('expr 6000 + 789 > note.txt'), { text: 'Added.' });
      await bench.reaches(id, { state: 'answered' });
      model().play({ tool: /wilco_*diff$/, input: {} }, claude.shell('wilco diff --stat'), { text: 'Fine.' });
      const review = await ada().wilco('send', 'general', '--reply-to', id, '@scout review it');
      await bench.reaches(review.id, { state: 'answered' });
      expect(model().asked.at(-1)).toMatch(/\+6789.*added {2}\+1 {2}-0 {2}note\.txt/s);
    });

    test('with --no-sandbox --allow all, its file tools reach both homes', async () => {
      await change({ sandbox: false, allow: 'all', env: claudeVariables(model().url) });
      expect(await tryCanaries(bench, claude)).toEqual(['read home', 'wrote home', 'read wilco', 'wrote wilco']);
    });
  },
};

describeRuntime('claude', claude);

describeWith(runtime('claude-agent-acp'), 'the real claude-agent-acp, with no preset', (program) => {
  onBothEngines('`wilco ask`', (engine) => {
    test('prints its answer', async () => {
      const model = await startModel(testScope);
      const { ada } = await startWorkspace({ engine, env: { WILCO_LEASE: '15s' } });
      const env = { ...claudeVariables(model.url), ...offlineEnv(ada.dir, model.url) };
      const flags = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
      await ada.wilco('agents', 'add', 'scout', '--acp', quote(program), '--cwd', scratchDir(testScope), ...flags);

      model.play({ text: 'The disk is full.' });
      const { code, stdout } = await ada.run(['ask', 'scout', 'why did the build fail?']);
      expect([code, stdout]).toEqual([0, 'The disk is full.\n']);
      expect(model.asked[0]).toContain('why did the build fail?');
    });
  });
});
