import { defineConfig } from 'tsdown';

/**
 * Bundled, these spare Node from finding and reading hundreds of files at each start of a command, a relay or a host.
 * The other dependencies are few files, or find files of their own by path.
 */
const bundled = [
  /^(zod|commander|yaml|fastest-levenshtein|nostr-tools|@noble|@scure|image-size)(\/|$)/,
  /^(kysely|hono|execa|@agentclientprotocol|@modelcontextprotocol)(\/|$)/,
];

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
    deps: { alwaysBundle: bundled, onlyBundle: false },
  },
  // The same bin as CommonJS, which Node starts sooner. That counts in a hook; any other command goes on to wilco.js.
  {
    entry: { wilco: 'src/cli/main.ts' },
    format: 'cjs',
    clean: false,
    dts: false,
    checks: { ...checks, legacyCjs: false },
    plugins: [{ name: 'go-on', resolveId: (id) => (id === './run.ts' ? { id: './wilco.js', external: true } : null) }],
  },
  { entry: { index: 'src/client/index.ts' }, outDir: 'dist/client', platform: 'neutral', dts: true, checks },
]);
