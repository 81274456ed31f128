// `wilco send` as a whole process against a real relay and host, beside a Node that does nothing.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { BIN } from '../test/support/programs.ts';
import { type Measure, median, spread } from './support/measure.ts';
import { startWilco } from './support/relays.ts';

const WARM_UP = 10;
const ROUNDS = 60;
const MOST = 4;

function time(args: string[], env: NodeJS.ProcessEnv): number {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { env, encoding: 'utf8' });
  const ms = performance.now() - start;
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  return ms;
}

export const measure: Measure = async (scope) => {
  const { ada, host } = await startWilco('SQLite', scope);
  await host.start();
  const texts = Array.from({ length: WARM_UP + ROUNDS }, (_, round) => `Build ${round} is green.`);

  // In turn, so that whatever else the machine does slows both alike.
  const rounds = texts
    .map((text) => ({
      node: time(['-e', '0'], {}),
      send: time([BIN, 'send', 'general', text], { WILCO_HOME: ada.home.dir }),
    }))
    .slice(WARM_UP);

  const { messages } = await ada.client.call('messages.list', { channel: 'general', limit: texts.length });
  assert.deepEqual(
    messages.map(({ text }) => text),
    texts,
  );

  const [node, send] = [rounds.map((round) => round.node), rounds.map((round) => round.send)];
  const ratio = median(send) / median(node);
  return [
    { label: 'node -e 0', value: spread(node, 'ms') },
    { label: 'wilco send', value: spread(send, 'ms') },
    {
      label: 'wilco send, in times node -e 0',
      value: ratio.toFixed(2),
      target: { words: `at most ${MOST}`, met: ratio <= MOST },
    },
  ];
};
