import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/until.ts';
import { describeRuntime } from './cases.ts';
import { codexSettings } from './settings.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

describeRuntime('codex', {
  model: { chosen: 'gpt-5.5', asked: 'gpt-5.5' },
  settings: codexSettings,
  write(path, content) {
    const patch = ['*** Begin Patch', `*** Add File: ${path}`, `+${content}`, '*** End Patch'].join('\n');
    return { tool: /^exec_command$/, input: { cmd: `apply_patch <<'EOF'\n${patch}\nEOF` } };
  },
  hasWorkdir: true,
  shell: (cmd, workdir) => ({
    tool: /^exec_command$/,
    input: { cmd, workdir, sandbox_permissions: 'require_escalated', justification: 'It writes outside the project.' },
  }),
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
});
