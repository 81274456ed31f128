import { defineConfig } from 'tsdown';

/** Every command loads these. Bundled, they spare Node from finding and reading hundreds of files. */
const startsEveryCommand = /^(zod|commander|yaml|fastest-levenshtein|nostr-tools|@noble|@scure)(\/|$)/;

const checks = { pluginTimings: false };

export default defineConfig([
  {
    entry: {
      wilco: 'src/cli/main.ts',
      'sqlite-worker': 'src/store/sqlite-worker.ts',
      'schnorr-worker': 'src/relay/schnorr-worker.ts',
    },
    fixedExtension: false,
    dts: false,
    checks,
    deps: { alwaysBundle: [startsEveryCommand], onlyBundle: false },
  },
  { entry: { index: 'src/client/index.ts' }, outDir: 'dist/client', platform: 'neutral', dts: true, checks },
]);
