// Times `wilco send` from start to exit against a real relay and host, and compares it with `node -e 0`.
import assert from 'node:assert/strict';
import { BIN } from '../test/support/programs.ts';
import type { Scope } from '../test/support/scope.ts';
import { type Benchmark, formatSpread, type Metric, median } from './support/measure.ts';
import { forEachLayout, type Layout, speedTarget, startWilco } from './support/relays.ts';
import { timeProcess } from './support/time-process.ts';

const WARM_UP_ROUNDS = 10;
const ROUNDS = 60;
const MAX_RATIO = 4;

async function measureLayout(layout: Layout, scope: Scope): Promise<Metric[]> {
  const { ada, host } = await startWilco(layout, scope);
  await host.start();
  const texts = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, (_, round) => `Build ${round} is green.`);

  // Alternate the commands, so that other load on the machine slows both equally.
  const rounds = texts
    .map((text) => ({
      node: timeProcess([process.execPath, '-e', '0']).ms,
      send: timeProcess([process.execPath, BIN, 'send', 'general', text], { env: { WILCO_HOME: ada.home.dir } }).ms,
    }))
    .slice(WARM_UP_ROUNDS);

  const { messages } = await ada.client.call('messages.list', { channel: 'general', limit: texts.length });
  assert.deepEqual(
    messages.map(({ text }) => text),
    texts,
  );

  const [node, send] = [rounds.map((round) => round.node), rounds.map((round) => round.send)];
  const ratio = median(send) / median(node);
  return [
    { label: `${layout}, node -e 0`, value: formatSpread(node, 'ms') },
    { label: `${layout}, wilco send`, value: formatSpread(send, 'ms') },
    {
      label: '  in times node -e 0',
      value: ratio.toFixed(2),
      target: speedTarget(layout, `at most ${MAX_RATIO}`, ratio <= MAX_RATIO),
    },
  ];
}

export const measure: Benchmark = forEachLayout(measureLayout);
