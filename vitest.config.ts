import { defaultExclude, defineConfig } from 'vitest/config';
import { SlowFirst } from './test/support/sequencer.ts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // These install the package, from npm's registry.
    exclude: [...defaultExclude, ...(process.env.WILCO_TEST_ALL === '1' ? [] : ['test/package/**'])],
    globalSetup: ['test/support/postgres.ts'],
    reporters: ['default', './test/support/skips.ts'],
    sequence: { sequencer: SlowFirst },
    // Tests wait for states, so these limits only bound a failure.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000 } },
    // A test mostly waits for other processes, so Vitest's habit of sparing a core would only slow small machines.
    maxWorkers: '100%',
  },
});
