import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';

function textOf(folder: string) {
  const names = readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' });
  return names.flatMap((name) => (name.endsWith('.ts') ? readFileSync(join(ROOT, folder, name), 'utf8') : [])).join();
}

const named = (text: string, pattern: RegExp) => [...new Set([...text.matchAll(pattern)].map(([, it]) => it))].sort();

const page = readFileSync(join(ROOT, 'docs/troubleshooting.md'), 'utf8');
const tests = textOf('test/doctor');

test('the page on troubleshooting has every cause that doctor finds, and each is tested', () => {
  const causes = named(page, /doctor `([a-z]+\.[a-z]+)`/g);
  expect(causes).toEqual(named(textOf('src/admin/doctor'), /\b(?:error|warning|info)\)?\(\s*'([^']+)'/g));
  expect(causes).toEqual(named(tests, /\bfinds\(\s*'([^']+)'/g));
});

test('each reason on that page has a test of `wilco why`', () => {
  expect(named(page, /\bwhy `(\w+)`/g)).toEqual(named(tests, /\bwhySays\(\s*'([^']+)'/g));
});

test('each row of that page says whether doctor or why shows its cause', () => {
  const rows = page.split('\n').filter((line) => /^\| (?!shown as|---)/.test(line));
  expect(rows.filter((row) => !/^\| (doctor|why) `/.test(row))).toEqual([]);
});
