import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quote } from '../../src/host/runtimes/shell.ts';
import { onBothEngines } from '../support/engines.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { familyOf, isAlive } from '../support/processes.ts';
import { startWorkspace } from '../support/workspace.ts';
import { startModel } from './model.ts';

describeWith(runtime('claude-agent-acp'), 'the real claude-agent-acp', (program) => {
  onBothEngines('against a stand-in model', (engine) => {
    test('answers `wilco ask`, may edit only in its directory, and leaves no process when it sleeps', async () => {
      const { ada } = await startWorkspace({ engine });
      const cwd = join(ada.dir, 'project');
      mkdirSync(cwd);
      const [inside, outside] = [join(cwd, 'notes.txt'), join(ada.dir, 'elsewhere.txt')];
      const model = await startModel([
        [{ text: 'Taking notes.' }, { tool: 'Write', input: { file_path: inside, content: 'noted' } }],
        [{ tool: 'Write', input: { file_path: outside, content: 'noted' } }],
        [{ text: 'The disk is full.' }],
      ]);
      const env = [
        `ANTHROPIC_BASE_URL=${model.url}`,
        'ANTHROPIC_API_KEY=dummy',
        'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1',
        `TMPDIR=${ada.dir}`,
      ].flatMap((variable) => ['--env', variable]);
      await ada.wilco('agents', 'add', 'claude', '--acp', quote(program), '--cwd', cwd, ...env);

      const { answer } = await ada.wilco('ask', 'claude', 'why did the build fail?');
      expect(answer).toMatchObject({ from: 'claude', text: 'The disk is full.' });
      expect(model.asked[0]).toContain('why did the build fail?');
      expect(readFileSync(inside, 'utf8')).toBe('noted');
      expect(existsSync(outside)).toBe(false);

      const family = familyOf([(await ada.wilco('agents', 'status', 'claude')).pid]);
      expect(family.length).toBeGreaterThan(1);
      await ada.wilco('agents', 'sleep', 'claude');
      expect(family.filter(isAlive)).toEqual([]);
    });
  });
});
