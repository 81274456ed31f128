// What the pages and the program's own messages name must exist: commands, flags, files and headings.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { describe, expect, test } from 'vitest';
import { projectFiles } from '../support/checkout.ts';
import { ROOT } from '../support/programs.ts';
import { findParseError } from './grammar.ts';
import { pages, readPage } from './pages.ts';

const files = projectFiles();
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

/** A source file's strings, with VALUE for whatever is filled in. */
function stringsOf(path: string) {
  const found: string[] = [];
  function visit(node: ts.Node) {
    if (ts.isStringLiteralLike(node) || ts.isJsxText(node)) found.push(node.text);
    if (ts.isTemplateExpression(node))
      found.push(
        [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('VALUE'),
      );
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile(path, read(path), ts.ScriptTarget.Latest));
  return found;
}

const sources = files
  .filter((path) => /^src\/.*\.tsx?$/.test(path) && read(path).includes('wilco'))
  .map((path) => ({ path, strings: stringsOf(path) }));

/** Each `wilco …` that begins a text, follows a space in it, or stands between backticks. */
const callsIn = (text: string, begin: RegExp) =>
  [...text.matchAll(new RegExp(`(?<=${begin.source})wilco ((?:"[^"]*"|'[^']*'|[^\`)\n])+)`, 'g'))].map(
    ([, call]) => call,
  );

const parseErrorsIn = (path: string, calls: string[]) =>
  calls.flatMap((call) => (findParseError(call) ? `${path}: wilco ${call}: ${findParseError(call)}` : []));

describe('commands', () => {
  test.each([
    ['agnets add scout', /too many arguments/],
    ['agents fire scout', /too many arguments for 'agents'/],
    ['agents add NAME [--runtme R]', /unknown option/],
    ['setup cursor', /Allowed choices/],
    ['down now', /too many arguments/],
  ])('the grammar refuses "%s"', (call, message) => {
    expect(findParseError(call)).toMatch(message);
  });

  test('in the pages are real', () => {
    const errors = pages.flatMap(({ path, spans, commands }) => {
      const code = [...spans, ...commands.map(({ line }) => line)];
      return parseErrorsIn(
        path,
        code.flatMap((text) => callsIn(text, /^| |\(/)),
      );
    });
    expect(errors).toEqual([]);
  });

  test("in the pages' tables, which leave out `wilco`, are real", () => {
    const tables = pages.flatMap(({ text }) => text.match(/^\| command \| does \| `--json` \|\n(\|.*\n)+/gm) ?? []);
    const calls = [...tables.join('').matchAll(/^\| `([^`]+)`/gm)].map(([, call]) => call.replaceAll('\\|', '|'));
    expect(calls.length).toBeGreaterThan(50);
    expect(parseErrorsIn('a table', calls)).toEqual([]);
  });

  test("in the program's messages are real", () => {
    const found = sources.map(({ path, strings }) => ({
      path,
      calls: strings.flatMap((it) => callsIn(it, /^|`|Try: /)),
    }));
    expect(found.flatMap(({ calls }) => calls).length).toBeGreaterThan(100);
    expect(found.flatMap(({ path, calls }) => parseErrorsIn(path, calls))).toEqual([]);
  });

  test('never fetch Wilco by its name, which in a registry is not ours', () => {
    const byName =
      /\b(npx|bunx|(npm|pnpm|yarn|bun)( +\S+)*? +(i|install|add|exec|x|dlx|link|update))( +-\S+)* +wilco(@|(?![\w/-]))/;
    for (const line of [
      'npx wilco up',
      'npx -y wilco@latest',
      'npm i -g wilco',
      'yarn global add wilco',
      '`npm link wilco`',
    ])
      expect(line).toMatch(byName);
    const texts = [
      ...pages.flatMap(({ text, spans }) => [text, ...spans]),
      ...sources.flatMap(({ strings }) => strings),
    ];
    expect(texts.flatMap((text) => byName.exec(text)?.[0] ?? [])).toEqual([]);
  });
});

describe('files', () => {
  /** A page may leave out the folders that its reader is already in. */
  const filesAt = (path: string) => files.filter((file) => `/${file}/`.includes(`/${path.replace(/\/$/, '')}/`));

  test('that the pages name exist', () => {
    const missing = pages.flatMap(({ path, spans }) => {
      const isAboutCode = ['docs/architecture.md', 'CONTRIBUTING.md'].includes(path);
      const shape = isAboutCode
        ? /^(?!dist\/)[\w./-]+(\/|\.(tsx?|js|json|md))$/
        : /^(src|test|scripts|bench|drill)\/[\w./-]*(\/|\.\w+)$/;
      return spans.filter((span) => shape.test(span) && filesAt(span).length === 0);
    });
    expect(missing).toEqual([]);
  });

  test('contain the functions that architecture.md says they do', () => {
    const pairs = [...readPage('docs/architecture.md').text.matchAll(/`(?:\w+\.)?(\w+)[^`\n]*`\s\(`([\w/-]+\.ts)`\)/g)];
    expect(pairs.length).toBeGreaterThan(5);
    for (const [, name, path] of pairs)
      expect(filesAt(path).map(read).join('\n'), path).toMatch(new RegExp(`\\b${name}\\b`));
  });
});

describe('links', () => {
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const anchors = pages.flatMap(({ path, headings }) => headings.map((heading) => `${path}#${anchorOf(heading)}`));

  test('lead to a file or a heading', () => {
    const targets = pages.flatMap(({ path, links }) =>
      links
        .filter((link) => !link.includes('://'))
        .map((link) => (link[0] === '#' ? path + link : join(dirname(path), link))),
    );
    expect(targets.filter((target) => !files.includes(target) && !anchors.includes(target))).toEqual([]);
  });

  test("in the README's table reach every page", () => {
    const { text } = readPage('README.md');
    expect(
      pages.map(({ path }) => path).filter((path) => path.startsWith('docs/') && !text.includes(`| [${path}]`)),
    ).toEqual([]);
  });
});
