// The public surface, one name per line, read from the code that serves it.
import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { z } from 'zod';
import { loadProgram } from '../../src/cli/program.ts';
import { Memory } from '../../src/client/memory.ts';
import { Subscription } from '../../src/client/subscription.ts';
import { Wilco } from '../../src/client/wilco.ts';
import { chatTools } from '../../src/mcp/chats.ts';
import { tools } from '../../src/mcp/server.ts';
import { publicOperations } from '../../src/protocol/operations/index.ts';

export const SNAPSHOT = new URL('./surface.txt', import.meta.url);

/** `a.b` for each field, however deep in objects, lists and unions. */
function fieldsOf(schema, prefix: string): string[] {
  const nested = [schema.items ?? [], schema.anyOf ?? [], schema.oneOf ?? [], schema.allOf ?? []].flat();
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, it]) => [
      prefix + name,
      ...fieldsOf(it, `${prefix}${name}.`),
    ]),
    ...nested.flatMap((it) => fieldsOf(it, prefix)),
  ];
}

function callableLines(name: string, { input, output }: { input: z.ZodType; output?: z.ZodType }) {
  const takes = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  const gives = output ? z.toJSONSchema(output, { unrepresentable: 'any' }) : {};
  const requires = (takes.required ?? []).map((field) => `${name} requires ${field}`);
  return [name, ...requires, ...fieldsOf(takes, `${name} takes `), ...fieldsOf(gives, `${name} gives `)];
}

/** What the help hides is not public. */
function commandLines(command: Command, name: string): string[] {
  const help = command.createHelp();
  return [
    name,
    ...command.aliases().map((alias) => `${name} alias ${alias}`),
    ...command.registeredArguments.flatMap(({ required }, index) => [
      `${name} takes argument ${index + 1}`,
      ...(required ? [`${name} requires argument ${index + 1}`] : []),
    ]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .flatMap(({ short, long, mandatory }) => [
        ...[short, long].filter(Boolean).map((flag) => `${name} takes ${flag}`),
        ...(mandatory ? [`${name} requires ${long}`] : []),
      ]),
    ...help.visibleCommands(command).flatMap((child) => commandLines(child, `${name} ${child.name()}`)),
  ];
}

function clientLines() {
  // Types leave no trace at run time, so the names are read from the source.
  const source = readFileSync(new URL('../../src/client/index.ts', import.meta.url), 'utf8');
  const exported = [...source.matchAll(/(\w+)\s*[,}]/g)].filter(({ index }) => index > source.indexOf('\nexport'));
  const members = [Wilco, Memory, Subscription].flatMap(({ name, prototype }) =>
    Object.getOwnPropertyNames(prototype).flatMap((it) => (it === 'constructor' ? [] : `${name}.${it}`)),
  );
  return [...exported.map(([, name]) => name), ...members].map((name) => `client ${name}`);
}

export async function readSurface() {
  const lines = [
    ...commandLines(await loadProgram(), 'command wilco'),
    ...publicOperations().flatMap(([name, it]) => callableLines(`operation ${name}`, it)),
    ...Object.entries({ ...chatTools, ...tools }).flatMap(([name, it]) => callableLines(`tool ${name}`, it)),
    ...clientLines(),
  ];
  return [...new Set(lines)].sort();
}

/** The changes that would break a user of `promised`: removed names, and new required inputs of existing calls. */
export function findBreakingChanges(promised: string[], current: string[]) {
  const [was, is] = [new Set(promised), new Set(current)];
  const isRequirement = (line: string) => line.includes(' requires ');
  return [
    ...promised.filter((line) => !isRequirement(line) && !is.has(line)).map((line) => `gone: ${line}`),
    ...current
      .filter((line) => isRequirement(line) && !was.has(line) && was.has(line.replace(/ requires .*/, '')))
      .map((line) => `newly required: ${line}`),
  ];
}

export const readSnapshot = () => readFileSync(SNAPSHOT, 'utf8').match(/.+/g) ?? [];
