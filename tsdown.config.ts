import { defineConfig } from 'tsdown';

/** Every command loads these, or every session's tools do. Bundled, they spare Node from finding and reading hundreds of files. */
const startsEveryCommand =
  /^(zod|commander|yaml|fastest-levenshtein|nostr-tools|@noble|@scure|@modelcontextprotocol)(\/|$)/;

const checks = { pluginTimings: false };

export default defineConfig([
  {
    entry: {
      wilco: 'src/cli/main.ts',
      'sqlite-worker': 'src/store/sqlite-worker.ts',
      'schnorr-worker': 'src/relay/schnorr-worker.ts',
    },
    // Not all of dist/, which also holds the web app.
    clean: ['dist/*.js'],
    fixedExtension: false,
    dts: false,
    checks,
    deps: { alwaysBundle: [startsEveryCommand], onlyBundle: false },
  },
  { entry: { index: 'src/client/index.ts' }, outDir: 'dist/client', platform: 'neutral', dts: true, checks },
]);
