// A build plugin that saves V8's bytecode for each file of the bundle. src/cli/code-cache.ts loads it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { Rolldown } from 'tsdown';
import { codeCachePath, compileChunk } from '../src/cli/code-cache.ts';

function saveBytecode(path: string): void {
  const source = readFileSync(path);
  // V8 would leave each function until its first call. The flag is put back first, because the cache records the flags.
  setFlagsFromString('--no-lazy');
  const script = compileChunk(path, source);
  setFlagsFromString('--lazy');
  const cache = codeCachePath(path, source);
  mkdirSync(dirname(cache), { recursive: true });
  writeFileSync(cache, script.createCachedData());
}

export const codeCache: Rolldown.Plugin = {
  name: 'code-cache',
  writeBundle({ dir = '.' }, bundle) {
    for (const { type, fileName } of Object.values(bundle)) if (type === 'chunk') saveBytecode(join(dir, fileName));
  },
};
