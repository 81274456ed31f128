// Finds the files that the owner's instructions import as `@PATH`.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { resolveSetting, type SetupContext } from './runtime.ts';

/** Only prose, since instructions may also name a file of secrets. */
const IMPORT = /(?<=^|\s)@((?:\\ |\S)+\.(?:md|txt))\b/g;
const CODE = /^ *(```|~~~)[\s\S]*?^ *\1|`[^`\n]*`/gm;
const MAX_IMPORT_DEPTH = 5;

const importsIn = (text: string): string[] =>
  [...text.replace(CODE, '').matchAll(IMPORT)].map(([, path = '']) => path.replaceAll('\\ ', ' '));

/** Claude starts from where a link leads, and Gemini from the link. */
function findSource(path: string, importer: string, ownerHome: string): string | undefined {
  const folders = [dirname(realpathSync(importer)), dirname(importer)];
  return folders.map((folder) => resolveSetting(path, folder, ownerHome)).find(existsSync);
}

/**
 * Takes files of instructions, by their paths in the agent's home, and adds what they import where the import will look
 * for it. A file that is imported by its full path is opened in its place.
 */
export function withImports(
  { owner, ownerHome }: SetupContext,
  instructions: Record<string, string>,
): { copies: Record<string, string>; readable: string[] } {
  const found = new Map(Object.entries(instructions).map(([to, from]) => [to, { from, depth: 0 }]));
  for (const [to, { from, depth }] of found) {
    for (const path of depth < MAX_IMPORT_DEPTH ? importsIn(owner.text(from) ?? '') : []) {
      const target = join(/^~?\//.test(path) ? '' : dirname(to), path.replace(/^~\//, ''));
      const source = findSource(path, from, ownerHome);
      if (source === undefined || target.startsWith('../') || found.has(target)) continue;
      if (!isAbsolute(target) || owner.text(target) !== undefined)
        found.set(target, { from: source, depth: depth + 1 });
    }
  }
  const copies = [...found].filter(([to]) => !isAbsolute(to)).map(([to, { from }]) => [to, from]);
  return { copies: Object.fromEntries(copies), readable: [...found.keys()].filter(isAbsolute) };
}
