// Checks that imports between the folders of src/ point one way. Usage: node scripts/check-imports.js [SRC]
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, sep } from 'node:path';
import ts from 'typescript';

const libraries = ['protocol', 'ledger', 'policy', 'client', 'home', 'notify', 'store'];

/** What each folder may import, beside itself. */
const allowed = {
  protocol: [],
  ledger: ['protocol'],
  policy: ['protocol'],
  client: ['protocol'],
  node: ['protocol', 'client'],
  home: ['protocol'],
  notify: ['protocol'],
  store: ['protocol', 'ledger'],
  relay: [...libraries.filter((folder) => folder !== 'client'), 'node'],
  host: ['protocol', 'policy', 'client', 'home'],
  mcp: ['protocol', 'client', 'home'],
  web: ['protocol', 'client'],
  hook: [],
  admin: [...libraries, 'host'],
  cli: [...libraries, 'relay', 'host', 'mcp', 'hook', 'admin'],
};
const runsInBrowsers = ['protocol', 'client', 'web'];

const folderOf = (path) => path.split(sep)[0];

function faultOf(file, specifier, text) {
  const from = folderOf(file);
  if (isBuiltin(specifier)) return runsInBrowsers.includes(from) ? `${from}/ must run in browsers` : undefined;
  const to = specifier.startsWith('.') ? folderOf(join(dirname(file), specifier)) : undefined;
  if (to === from) return undefined;
  // A hook runs at every step of a chat, so it may load nothing.
  if (from === 'hook') return /^(import|export) type\b/.test(text) ? undefined : 'hook/ may import only Node and types';
  if (to === undefined || specifier.endsWith('/package.json') || allowed[from].includes(to)) return undefined;
  return `${from}/ may import ${allowed[from].join(', ') || 'no other folder'}`;
}

function faultsIn(src, file) {
  if (!Object.hasOwn(allowed, folderOf(file))) return [`${join(src, file)}: its folder is not in the table of imports`];
  const source = readFileSync(join(src, file), 'utf8');
  return ts.preProcessFile(source).importedFiles.flatMap(({ fileName, pos }) => {
    const before = source.slice(0, pos);
    const statement = before.slice(Math.max(before.lastIndexOf('import'), before.lastIndexOf('export')));
    const fault = faultOf(file, fileName, statement);
    return fault ? [`${join(src, file)}:${before.split('\n').length}: imports ${fileName}, but ${fault}`] : [];
  });
}

const src = process.argv[2] ?? 'src';
const files = readdirSync(src, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const faults = files.sort().flatMap((file) => faultsIn(src, file));
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
