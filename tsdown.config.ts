import { defineConfig } from 'tsdown';

export default defineConfig([
  {
    entry: {
      wilco: 'src/cli/main.ts',
      'sqlite-worker': 'src/store/sqlite-worker.ts',
      'schnorr-worker': 'src/relay/schnorr-worker.ts',
    },
    fixedExtension: false,
    dts: false,
  },
  { entry: { index: 'src/client/index.ts' }, outDir: 'dist/client', platform: 'neutral', dts: true },
]);
