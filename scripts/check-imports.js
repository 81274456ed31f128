// Checks that imports between the folders of src/ follow the rules. Usage: node scripts/check-imports.js [SRC [RULES]]
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, resolve, sep } from 'node:path';
import ts from 'typescript';

const [src = 'src', rules = 'scripts/import-rules.js'] = process.argv.slice(2);
const { layers, folders, runsInBrowsers, MOST_LOOSE_FILES } = await import(resolve(rules));

const layerOf = (path) => path.split(sep)[0];

/** The folder within its layer, such as `core` or `features/files`. Empty for a loose file. */
function folderOf(path) {
  const [, first, second] = dirname(path).split(sep);
  return first === 'features' && second ? `${first}/${second}` : (first ?? '');
}

function checkWithinLayer(file, target) {
  const [layer, from, to] = [layerOf(file), folderOf(file), folderOf(target)];
  const allowed = folders[layer]?.[from];
  if (!allowed || from === to || allowed.includes(to)) return undefined;
  return `${layer}/${from}/ may import ${allowed.join(', ') || `nothing else in ${layer}/`}`;
}

function checkImport(file, specifier, statement) {
  const from = layerOf(file);
  if (isBuiltin(specifier)) return runsInBrowsers.includes(from) ? `${from}/ must run in browsers` : undefined;
  const target = specifier.startsWith('.') ? join(dirname(file), specifier) : undefined;
  const to = target && layerOf(target);
  if (to === from) return checkWithinLayer(file, target);
  // A hook runs at every step of a terminal chat, so it must start quickly.
  if (from === 'hook')
    return /^(import|export) type\b/.test(statement) ? undefined : 'hook/ may import only Node and types';
  if (to === undefined || specifier.endsWith('/package.json') || layers[from].includes(to)) return undefined;
  return `${from}/ may import ${layers[from].join(', ') || 'no other folder'}`;
}

function checkFile(file) {
  const [layer, folder] = [layerOf(file), folderOf(file)];
  const isListed =
    Object.hasOwn(layers, layer) && (!folders[layer] || !folder || Object.hasOwn(folders[layer], folder));
  if (!isListed) return [`${join(src, file)}: its folder is not in ${rules}`];
  const source = readFileSync(join(src, file), 'utf8');
  return ts.preProcessFile(source).importedFiles.flatMap(({ fileName, pos }) => {
    const before = source.slice(0, pos);
    const statement = before.slice(Math.max(before.lastIndexOf('import'), before.lastIndexOf('export')));
    const problem = checkImport(file, fileName, statement);
    return problem ? [`${join(src, file)}:${before.split('\n').length}: imports ${fileName}, but ${problem}`] : [];
  });
}

/** Each folder may import only those listed before it, which rules out a cycle. */
function checkOrder(table) {
  const names = Object.keys(table);
  return names.flatMap((name, index) =>
    table[name].flatMap((imported) =>
      names.slice(0, index).includes(imported)
        ? []
        : `${rules}: list ${imported} before ${name}, which imports it. If you cannot, they form a cycle`,
    ),
  );
}

function checkLooseFiles(layer, files) {
  const { length } = files.filter((file) => dirname(file) === layer);
  return length > MOST_LOOSE_FILES ? [`${layer}/ has ${length} loose files, and may have ${MOST_LOOSE_FILES}`] : [];
}

const files = readdirSync(src, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const problems = [
  ...[layers, ...Object.values(folders)].flatMap(checkOrder),
  ...Object.keys(folders).flatMap((layer) => checkLooseFiles(layer, files)),
  ...files.sort().flatMap(checkFile),
];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
