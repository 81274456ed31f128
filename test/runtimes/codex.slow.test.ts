import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/until.ts';
import type { RealRuntime } from './bench.ts';
import { describeRuntime } from './cases.ts';
import { approveCommand } from './sandbox-cases.ts';
import { codexSettings, writeFiles } from './settings.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

const codex: RealRuntime = {
  model: { chosen: 'gpt-5.5', asked: 'gpt-5.5' },
  settings(url) {
    const { env, files } = codexSettings(url);
    const rule = 'prefix_rule(pattern = ["touch", "forbidden"], decision = "forbidden")';
    return { env, files: { ...files, '.codex/rules/default.rules': rule } };
  },
  instructions: '.codex/AGENTS.md',
  write(path, content) {
    const patch = ['*** Begin Patch', `*** Add File: ${path}`, `+${content}`, '*** End Patch'].join('\n');
    return { tool: /^exec_command$/, input: { cmd: `apply_patch <<'EOF'\n${patch}\nEOF` } };
  },
  refusesAllowAsk: true,
  shell: (cmd, workdir) => ({ tool: /^exec_command$/, input: { cmd, workdir } }),
  more({ ada, ask, expectAnswer, agentTextsIn }) {
    test('the thread is told when a background command ends, though Codex itself says nothing', async () => {
      const gate = join(ada().dir, 'project', 'built');
      const input = { cmd: `until test -e ${gate}; do sleep 0.1; done; exit 3`, yield_time_ms: 250 };
      const id = await ask('build it', { tool: /^exec_command$/, input }, { text: 'I will report.' });
      await expectAnswer(id, 'I will report.');
      writeFileSync(gate, '');
      const said = await until(
        'it reports',
        () => agentTextsIn(id),
        ({ length }) => length > 1,
        RUNTIME_TIMEOUT_MS,
      );
      expect(said[1]).toBe('A command that I left running has failed or was stopped. Ask me to look at its result.');
    });
  },
  last(bench) {
    const { model, cwd, ask, expectAnswer, change } = bench;
    test('with --no-sandbox --allow ask, asks before an edit, and is told how to run `wilco`', async () => {
      await change({ sandbox: false, allow: 'ask' });
      const notes = join(cwd(), 'asked.txt');
      await approveCommand(bench, codex.write(notes, 'noted'), notes);
      await expectAnswer(await ask('search', codex.shell('wilco search release'), { text: 'Done.' }), 'Done.');
      expect(model().asked.at(-1)).toContain('with permission to leave that sandbox');

      const input = {
        cmd: 'wilco search release > found',
        workdir: join(cwd(), 'docs'),
        sandbox_permissions: 'require_escalated',
        justification: 'To reach the host.',
      };
      writeFiles(input.workdir, { 'index.md': '' });
      const found = join(input.workdir, 'found');
      const request = await approveCommand(bench, { tool: /^exec_command$/, input }, found);
      expect(request).toMatchObject({ command: `cd '${input.workdir}' && ${input.cmd}`, rule: { kind: 'exact' } });
      expect(readFileSync(found, 'utf8')).toContain('quince');
    });
  },
};

describeRuntime('codex', codex);
