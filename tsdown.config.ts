import { defineConfig } from 'tsdown';
import { codeCache } from './scripts/code-cache.ts';
import { licences } from './scripts/licences.ts';

/**
 * Bundled, libraries spare Node from finding and reading hundreds of files at each start of a command, a relay or a
 * host. Every devDependency is, and so are these dependencies, which the client imports. The other dependencies find
 * files of their own by path.
 */
const bundled = [/^(zod|fastest-levenshtein|nostr-tools|@noble|@scure)(\/|$)/];

const checks = { pluginTimings: false, legacyCjs: false };

export default defineConfig([
  // As CommonJS, which Node loads sooner.
  {
    entry: {
      run: 'src/cli/run.ts',
      'sqlite-worker': 'src/store/sqlite-worker.ts',
      'schnorr-worker': 'src/relay/auth/schnorr-worker.ts',
    },
    // Not all of dist/, which also holds the web app.
    clean: ['dist/*.js', 'dist/*.cjs', 'dist/code-cache'],
    format: 'cjs',
    dts: false,
    checks,
    deps: { alwaysBundle: bundled, onlyBundle: false },
    outputOptions: {
      // Code from the cache has no `import()`, which would also start Node's loader of ES modules.
      dynamicImportInCjs: false,
      // Each start reads, hashes and decodes the source, even with the cache.
      comments: { legal: true, annotation: false, jsdoc: false },
    },
    plugins: [licences, codeCache],
  },
  // One runs for each sandboxed agent, so it is kept apart from the code that the other entries share.
  {
    entry: { 'sandbox-wrapper': 'src/host/sandbox/wrapper-main.ts' },
    copy: 'src/host/sandbox/socat-nodelay.sh',
    format: 'esm',
    clean: false,
    dts: false,
    checks,
    deps: { onlyBundle: false },
  },
  // The bin is one file, which is all that a hook loads. Any other command goes on to run.cjs.
  { entry: { wilco: 'src/cli/main.ts' }, format: 'cjs', clean: false, dts: false, checks },
  { entry: { index: 'src/client/index.ts' }, outDir: 'dist/client', platform: 'neutral', dts: true, checks },
]);
