import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pathsOverlap } from '../../src/policy/file-leases.ts';
import { addPuppet } from '../agents/puppet.ts';
import { wake } from '../mcp/helpers.ts';
import { onBothEngines } from '../support/engines.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { folder, payload, Terminal } from './terminal.ts';

test.each([
  ['src/a.ts', 'src/a.ts', true],
  ['src/**', 'src/deep/a.ts', true],
  ['src/*.ts', 'src/deep/a.ts', false],
  ['**/*.ts', 'docs/readme.md', false],
  ['**/*.ts', 'src/auth/**', true],
  ['src/a*', 'src/*.ts', true],
  ['src/*.js', 'src/*.ts', false],
  ['app/[id]/page.ts', 'app/i/page.ts', false],
  ['a?c', 'abc', true],
])('%s and %s overlap: %s', (a, b, expected) => {
  expect([pathsOverlap(a, b), pathsOverlap(b, a)]).toEqual([expected, expected]);
});

test('two globs overlap exactly when some name fits both', () => {
  const glob = fc.string({ unit: fc.constantFrom('a', 'b', '*', '?'), minLength: 1, maxLength: 3 });
  const names = Array.from({ length: 126 }, (_, n) =>
    (n + 2)
      .toString(2)
      .slice(1)
      .replace(/./g, (bit) => 'ab'[+bit]),
  );
  const fits = (pattern, name) => new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(name);
  fc.assert(
    fc.property(glob, glob, (a, b) => pathsOverlap(a, b) === names.some((name) => fits(a, name) && fits(b, name))),
  );
});

onBothEngines('leases', (engine) => {
  const workspace = sharedWorkspace({ engine });

  test('only shared leases overlap, a refusal names holder and expiry, tools renew, and leaving releases', async () => {
    const { ada } = workspace;
    const api = folder(ada, 'api');
    mkdirSync(join(api, 'src'));
    const [first, second] = [await Terminal.open(ada, 'claude', api), await Terminal.open(ada, 'claude', api)];
    const [held] = await first.wilco('lease', 'claim', 'src');
    expect(held).toMatchObject({ repo: 'api', path: 'src/**', holder: 'api-claude', mode: 'exclusive' });

    const call = await second.tools();
    await expect(call('lease_claim', { paths: ['free.ts', join(api, 'src/a.ts')], shared: true })).rejects.toThrow(
      /api-claude holds "src\/\*\*" \(exclusive\) until \d\d:\d\d:\d\d UTC, 30 min from now/,
    );
    await expect(call('lease_claim', { paths: ['../other'] })).rejects.toThrow('outside the repository api');
    await first.wilco('lease', 'claim', '--shared', '*.{md,txt}');
    await call('lease_claim', { paths: ['notes.txt'], shared: true });
    expect((await ada.run(['lease', 'check', 'src/b.ts', '--session', second.record.session])).code).toBe(5);
    expect(await call('lease_check', { paths: ['free.ts'] })).toContain('Nobody else');

    expect(await call('ask', { to: 'file:src/b.ts', text: 'May I?' })).toContain('api-claude (delivery');
    await expect(call('ask', { to: 'file:free.ts', text: 'May I?' })).rejects.toThrow('Nobody else holds');

    const list = () => ada.client.call('leases.list', { repo: 'api' });
    await first.fire('PostToolUse');
    await until('it is renewed', list, (all) => all.find(({ path }) => path === 'src/**').expiresAt > held.expiresAt);
    await expect(second.wilco('lease', 'release', '--holder', first.name)).rejects.toThrow('holder or its owner');
    await first.fire('SessionEnd');
    await until('they are freed', list, (all) => all.length === 1);
    expect(await call('lease_release')).toBe('Released "notes.txt".');
  });

  test("anyone can claim an expired lease, and another person's lease counts only if they share a room", async () => {
    const { ada } = workspace;
    const bo = await workspace.addPerson('bo');
    const claim = ({ client }, path, ttlMs?) => client.call('leases.claim', { repo: 'web', paths: [path], ttlMs });
    await claim(ada, 'a.ts');
    expect(await bo.client.call('leases.list', {})).toEqual([]);
    await ada.client.createChannel('shared:us', { private: true, members: [bo.client.pubkey] });
    await expect(claim(bo, '*.ts')).rejects.toThrow('ada holds "a.ts"');
    await claim(ada, 'b.js', 1000);
    await until('the lease has expired', () => claim(bo, '*.js'));
  });
});

describe('warnings', () => {
  const workspace = sharedWorkspace();

  test("a hosted agent's lease is renewed by its turn, and a chat is warned when it reads the file", async () => {
    const { ada } = workspace;
    const scout = await addPuppet(ada, 'scout');
    const cwd = folder(ada, 'scout');
    writeFileSync(join(cwd, 'notes.txt'), 'one\n');
    const turn = await wake(ada.client, scout, 'general', '@scout edit');
    await turn.tool('lease_claim', { paths: ['notes.txt'] });
    const list = () => ada.client.call('leases.list', { repo: 'scout' });
    const [{ expiresAt }] = await list();
    await until(
      'it is renewed',
      () => turn.tool('who').then(list),
      ([lease]) => lease.expiresAt > expiresAt,
    );

    const chat = await Terminal.open(ada, 'codex', cwd);
    expect((await chat.fire('PostToolUse-read')).context).toContain('"notes.txt" is leased: scout holds');
    expect(await chat.fire('PostToolUse-read')).toEqual({});
  });

  test('a chat with no hooks notes what it has read, and asks whether that has changed', async () => {
    const { ada } = workspace;
    const { session } = await ada.wilco('join');
    const drift = (verb: string) => ada.run(['drift', verb, 'plan.md', '--session', session, '--json']);
    writeFileSync(join(ada.dir, 'plan.md'), 'one');
    expect((await drift('note')).json).toMatchObject([{ state: 'unchanged' }]);
    writeFileSync(join(ada.dir, 'plan.md'), 'two');
    expect(await drift('check')).toMatchObject({ code: 5, stdout: expect.stringContaining('"changed"') });
  });

  test.each([
    ['claude', 'PreToolUse', 'PostToolUse'],
    ['codex', 'PreToolUse', 'PostToolUse'],
    ['gemini', 'BeforeTool', 'AfterTool'],
  ] as const)(
    '%s is warned of an edit of a file that another holds, or that has changed',
    async (harness, pre, post) => {
      const { ada } = workspace;
      const cwd = folder(ada, harness);
      const chat = await Terminal.open(ada, harness, cwd);
      const fire = (event: string) => {
        const input = JSON.stringify(payload(`${harness}-${event}`).tool_input).replaceAll('/home/dev/api', cwd);
        return chat.fire(event, { tool_input: JSON.parse(input) });
      };
      /** Makes one edit, and returns its warning. `meanwhile` is an event to fire during the edit. */
      async function edit(text: string, meanwhile?: string) {
        const before = await fire(`${pre}-edit`);
        if (meanwhile) await chat.fire(meanwhile);
        writeFileSync(join(cwd, 'notes.txt'), text);
        const after = await fire(`${post}-edit`);
        expect(harness === 'claude' ? [before.context, after.context] : [after.context, before.context]).toEqual([
          before.toPerson,
          undefined,
        ]);
        return before.toPerson;
      }

      writeFileSync(join(cwd, 'notes.txt'), 'one\n');
      await fire(`${post}-read`);
      expect([await edit('two\n'), await edit('six\n')]).toEqual([undefined, undefined]);
      writeFileSync(join(cwd, 'notes.txt'), 'ten\n');
      expect(await edit('end\n', pre)).toContain('notes.txt" has changed since you read it');
      await ada.client.call('leases.claim', { repo: harness, paths: ['*.txt'] });
      await chat.catchUp();
      expect(await edit('end\n')).toContain('"notes.txt" is leased: ada holds "*.txt"');
    },
  );
});
