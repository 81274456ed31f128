// Measures the peak memory of the host and the relay while an agent's tool prints a lot, and someone watches.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type AskSteps, refreshSteps } from '../src/client/steps.ts';
import { isOpen } from '../src/protocol/delivery.ts';
import type { Scope } from '../test/support/scope.ts';
import { until } from '../test/support/until.ts';
import { LONG_LEASE, startWorkspace } from '../test/support/workspace.ts';
import type { Benchmark, Metric } from './support/measure.ts';
import { withScope } from './support/scope.ts';

const AGENT_SCRIPT = fileURLToPath(new URL('support/noisy-agent.js', import.meta.url));
const SMALL_FRAME_BYTES = 10_000;
/** Garbage is collected in batches, so even a process that keeps nothing grows a little under load. */
const MAX_GROWTH_MB = 50;
const TIMEOUT_MS = 120_000;

interface Run {
  megabytes: number;
  frameBytes: number;
}

type Peaks = Record<'host' | 'relay', number>;

/** The most memory that the process has ever had resident. */
function peakMegabytes(pid: number | undefined): number {
  const kibibytes = /^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}

async function measureRun({ megabytes, frameBytes }: Run, scope: Scope): Promise<Peaks> {
  const { ada, host, relay } = await startWorkspace({ env: LONG_LEASE }, scope);
  const variables = ['--env', `MEGABYTES=${megabytes}`, '--env', `FRAME_BYTES=${frameBytes}`];
  await ada.wilco('agents', 'add', 'builder', '--acp', `node '${AGENT_SCRIPT}'`, '--no-sandbox', ...variables);
  const { id, deliveries } = await ada.client.send('general', '@builder build it');
  let steps: AskSteps | undefined;
  async function watch(): Promise<string> {
    const [delivery] = (await ada.client.call('deliveries', { id })).deliveries;
    steps = await refreshSteps(ada.client, deliveries[0]?.id ?? '', steps);
    return delivery && !isOpen(delivery.state) ? delivery.state : '';
  }
  assert.equal(await until('the ask has ended', watch, Boolean, TIMEOUT_MS), 'answered');
  if (frameBytes === SMALL_FRAME_BYTES) {
    const cut = /\[… ([\d,]+) characters cut …\]/.exec(steps?.turns[0]?.steps[0]?.output ?? '')?.[1] ?? '0';
    assert.ok(Number(cut.replaceAll(',', '')) > 0.98e6 * megabytes, 'the output did not all reach the host');
  }
  return { host: peakMegabytes(host.pid), relay: peakMegabytes(relay.pid) };
}

const toMetrics = (label: string, peaks: Peaks, base: Peaks): Metric[] =>
  (['host', 'relay'] as const).map((part) => {
    const growth = peaks[part] - base[part];
    return {
      label: `${label}, ${part}`,
      value: `${peaks[part].toFixed(0)} MB, against ${base[part].toFixed(0)} MB for 1 MB`,
      target: { description: `at most ${MAX_GROWTH_MB} MB more`, met: growth <= MAX_GROWTH_MB },
    };
  });

/** Each run has new processes, because a peak cannot be reset. */
export const measure: Benchmark = async () => {
  const run = (options: Run): Promise<Peaks> => withScope((scope) => measureRun(options, scope));
  const base = await run({ megabytes: 1, frameBytes: SMALL_FRAME_BYTES });
  return [
    ...toMetrics('100 MB in 10,000 frames', await run({ megabytes: 100, frameBytes: SMALL_FRAME_BYTES }), base),
    ...toMetrics('100 MB in one frame', await run({ megabytes: 100, frameBytes: 100e6 }), base),
  ];
};
