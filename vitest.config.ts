import { availableParallelism } from 'node:os';
import { defaultExclude, defineConfig } from 'vitest/config';
import { SlowFirst } from './test/support/sequencer.ts';

/** These replace modules, timers or other globals, so each file gets a process of its own. */
const ISOLATED = [
  'test/simulation/*.test.ts',
  'test/cluster/failover.test.ts',
  'test/host/dispatcher.test.ts',
  'test/operations/clock.slow.test.ts',
  'test/relay/other-clients.slow.test.ts',
  'test/retention/relay.slow.test.ts',
];

// `npm test` passes `--mode quick`. Without it, everything runs.
export default defineConfig(({ mode }) => {
  const isQuick = mode === 'quick';
  const exclude = [...defaultExclude, ...(isQuick ? ['**/*.slow.test.ts'] : [])];
  const common = {
    provide: { isQuick },
    // Tests wait for states, so these limits only bound a failure.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000 } },
  };
  return {
    test: {
      globalSetup: isQuick ? [] : ['test/support/postgres.ts'],
      reporters: ['default', './test/support/skips.ts'],
      sequence: { sequencer: SlowFirst },
      // A test waits for about half of its time. With more workers than this, short leases could lapse for lack of CPU.
      maxWorkers: availableParallelism() + 1,
      projects: [
        { test: { ...common, name: 'isolated', include: ISOLATED, exclude } },
        // A worker runs one file after another in the same process, and so imports the source only once.
        {
          test: {
            ...common,
            name: 'shared',
            include: ['test/**/*.test.ts'],
            exclude: [...exclude, ...ISOLATED],
            isolate: false,
          },
        },
      ],
    },
  };
});
