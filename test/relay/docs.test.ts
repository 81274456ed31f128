import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Kind } from '../../src/protocol/kinds.ts';
import { publicOperations } from '../../src/protocol/operations/index.ts';
import { kinds as kindTable } from '../../src/relay/kinds.ts';
import { httpApp } from '../../src/relay/routes.ts';

const page = (name: string) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8');

test('the page on the protocol names every kind and route', () => {
  const text = page('protocol.md');
  const about = text.slice(0, text.indexOf('## Routes'));
  const ranges = [...about.matchAll(/\b(\d+)(?:-(\d+))?\b/g)].map(([, first, last = first]) => [+first, +last]);
  const kinds = [...Object.values(Kind), ...Object.keys(kindTable.handlers).map(Number)];
  expect(kinds.filter((kind) => !ranges.some(([first, last]) => first <= kind && kind <= last))).toEqual([]);

  const routes = httpApp({}).routes.filter(({ method }) => method !== 'ALL');
  const named = routes.map(({ method, path }) => `${method} ${path.replace(/:.*|(?<=internal\/).*/, '')}`);
  expect(named.filter((route) => !text.includes(route))).toEqual([]);
});

test('the page on the client names every public operation', () => {
  expect(publicOperations().filter(([name]) => !page('client.md').includes(`\`${name}\``))).toEqual([]);
});
