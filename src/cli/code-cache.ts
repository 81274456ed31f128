// Loads the bundle with the bytecode that the build saved, which spares each start the parsing and compiling.
// Node's own cache needs Node 22, and a folder to write in. This one is only read, so an agent cannot plant code in it.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Script } from 'node:vm';

/** The file is named after the source and the build of Node, since V8 checks little more than the source's length. */
export function codeCachePath(path: string, source: Buffer): string {
  const name = process
    // Not an import, which a hook would have to load too.
    .getBuiltinModule('node:crypto')
    .createHash('sha256')
    .update(JSON.stringify([process.versions, process.platform, process.arch]))
    .update(source)
    .digest('hex');
  return join(dirname(path), 'code-cache', name);
}

/** Without `cachedData`, or if V8 runs with other flags than it was made with, this compiles the source. */
export function compileChunk(path: string, source: Buffer, cachedData?: Buffer): Script {
  const { Script } = process.getBuiltinModule('node:vm');
  const wrapped = `(function (exports, require, module, __filename, __dirname) { ${source}\n})`;
  return new Script(wrapped, { filename: path, cachedData });
}

const modules = new Map<string, { exports: object }>();

/** Like `require`, for a file of the bundle and the others that it requires. Packages are left to Node. */
export function loadChunk(path: string): object {
  const loaded = modules.get(path);
  if (loaded) return loaded.exports;
  const chunk = { exports: {} };
  modules.set(path, chunk);

  const dir = dirname(path);
  const nodeRequire = process.getBuiltinModule('node:module').createRequire(path);
  const load = (id: string): unknown => (id.startsWith('./') ? loadChunk(join(dir, id)) : nodeRequire(id));
  const source = readFileSync(path);
  const cache = codeCachePath(path, source);
  const run = compileChunk(path, source, existsSync(cache) ? readFileSync(cache) : undefined).runInThisContext();
  try {
    run.call(chunk.exports, chunk.exports, Object.assign(load, nodeRequire), chunk, path, dir);
  } catch (error) {
    // Or a second attempt would get the half that was loaded.
    modules.delete(path);
    throw error;
  }
  return chunk.exports;
}
