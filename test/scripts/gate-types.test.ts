// The gate and an operation's traits are enforced by the compiler, so this test runs the compiler.
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';

const PRELUDE = `
import type { Operation } from '../protocol/operations/definition.ts';
import type { RelayNode } from './core/node.ts';
declare const node: RelayNode;
declare const operation: Operation;`;

const COMPILES = [
  "node.store.write('key', { type: 'upload' }, () => 1);",
  "node.store.read('key', { type: 'readOwn' }, () => 1);",
  "node.store.query('key', { type: 'readOwn' }).messages;",
  'node.store.writeAsRelay(() => 1);',
  '({ ...operation }) satisfies Operation;',
];

const DOES_NOT_COMPILE = [
  'node.store.write(() => 1);',
  "node.store.write('key', () => 1);",
  "node.store.write('key', { type: 'readOwn' }, () => 1);",
  'node.store.read(() => 1);',
  'node.store.messages;',
  "node.store.query('key', { type: 'readOwn' }).write(() => 1);",
  'node.store.queryAsRelay().write(() => 1);',
  ...['visibility', 'callers', 'openToAgents', 'turnScope', 'idempotent'].map(
    (trait) => `(operation as Omit<Operation, '${trait}'>) satisfies Operation;`,
  ),
];

test('a write or a read that names no act does not compile, nor does an operation that lacks a trait', () => {
  const path = join(ROOT, 'src/relay/probe.ts');
  const lines = [...PRELUDE.split('\n'), ...COMPILES, ...DOES_NOT_COMPILE];
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === path ? lines.join('\n') : ts.sys.readFile(name));

  const program = ts.createProgram([path], options, host);
  const errors = program.getSemanticDiagnostics(program.getSourceFile(path));
  const failed = errors.map(({ file, start }) => lines[file.getLineAndCharacterOfPosition(start).line]);
  expect([...new Set(failed)]).toEqual(DOES_NOT_COMPILE);
});
