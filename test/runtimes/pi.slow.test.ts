import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWith } from '../support/needs.ts';
import { findProgram, ROOT } from '../support/programs.ts';
import { until } from '../support/until.ts';
import { describeRuntime } from './cases.ts';
import type { Reply } from './model.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

const NODE_BIN = join(ROOT, 'test/runtimes/node22/bin');
const node22 = {
  name: 'Node 22',
  path: findProgram('node', [NODE_BIN]),
  install: 'micromamba create -y -p "$PWD/test/runtimes/node22" -c conda-forge nodejs=22',
};

const models = (url: string) => ({
  providers: {
    mock: {
      baseUrl: `${url}/v1`,
      api: 'openai-completions',
      apiKey: 'dummy',
      models: [{ id: 'usual' }, { id: 'chosen', input: ['text', 'image'] }],
    },
  },
});
const settings = { defaultProvider: 'mock', defaultModel: 'usual', retry: { maxRetries: 1, baseDelayMs: 1 } };

describeWith(node22, 'on Node 22', () =>
  describeRuntime('pi', {
    path: [NODE_BIN],
    isBare: true,
    deniesNothing: true,
    instructions: '.pi/agent/AGENTS.md',
    model: { chosen: 'mock/chosen', asked: 'chosen' },
    settings: (url) => ({
      env: {},
      files: {
        '.pi/agent/models.json': JSON.stringify(models(url)),
        '.pi/agent/settings.json': JSON.stringify(settings),
      },
    }),
    write: (path, content) => ({ tool: /^write$/, input: { path, content } }),
    read: (path) => ({ tool: /^read$/, input: { path } }),
    shell: (command) => ({ tool: /^bash$/, input: { command } }),
    more({ ada, model, ask, expectAnswer, agentTextsIn }) {
      test('two threads take turns, and the first still has its session afterwards', async () => {
        let answer: (reply: Reply) => void = () => undefined;
        const first = await ask(
          'one',
          new Promise((resolve) => {
            answer = resolve;
          }),
          { text: 'Two.' },
        );
        await until('the model is asked', () => model().asked.length > 0, undefined, RUNTIME_TIMEOUT_MS);
        const { id: second } = await ada().wilco('send', 'general', '@scout two');
        const look = () => ada().client.call('deliveries', { id: second });
        await until('the second has its turn', look, ({ deliveries }) => deliveries[0]?.state === 'working');
        answer({ text: 'One.' });
        expect(await expectAnswer(first, 'One.')).toMatchObject({ attempt: 1 });
        await expectAnswer(second, 'Two.');

        model().play({ text: 'Three.' });
        await ada().client.send('general', '@scout three', { replyTo: first });
        await until(
          'it answers',
          () => agentTextsIn(first),
          ({ length }) => length > 1,
          RUNTIME_TIMEOUT_MS,
        );
        expect(await agentTextsIn(first)).toEqual(['One.', 'Three.']);
        expect(model().asked[0]).toContain('"role":"assistant","content":"One."');
      });
    },
  }),
);
