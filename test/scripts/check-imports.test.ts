import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';
import { scratchDir } from '../support/scope.ts';

function check(files, rules = 'scripts/import-rules.js') {
  const src = scratchDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(src, name)), { recursive: true });
    writeFileSync(join(src, name), text);
  }
  const { status, stderr } = spawnSync(process.execPath, [join(ROOT, 'scripts/check-imports.js'), src, rules], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  return { status, problems: stderr.replaceAll(`${src}/`, '').split('\n').filter(Boolean) };
}

test('imports that point the right way pass', () => {
  expect(
    check({
      'host/link/deep/a.ts':
        "import { z } from 'zod'; import 'node:fs'; import '../../core/b.ts'; import '../../../client/c.ts';",
      'relay/relay.ts': "import './features/messages/a.ts';",
      'relay/features/messages/a.ts': "import '../deliveries/a.ts'; import '../../core/a.ts'; import './b.ts';",
      'hook/a.ts': "import type { Reply } from '../home/socket.ts'; import 'node:net';",
    }),
  ).toEqual({ status: 0, problems: [] });
});

test('each import that points the wrong way is named, whatever its form', () => {
  expect(
    check({
      'client/a.ts': "import 'node:fs';",
      'hook/a.ts': "import { z } from 'zod';",
      'ledger/a.ts': "\nimport type { Row } from '../store/rows.ts';",
      'policy/a.ts': "export * from '../relay/a.ts';",
      'relay/a.ts': "await import('../client/index.ts');",
      'utils/a.ts': '',
    }),
  ).toEqual({
    status: 1,
    problems: [
      'client/a.ts:1: imports node:fs, but client/ must run in browsers',
      'hook/a.ts:1: imports zod, but hook/ may import only Node and types',
      'ledger/a.ts:2: imports ../store/rows.ts, but ledger/ may import protocol',
      'policy/a.ts:1: imports ../relay/a.ts, but policy/ may import protocol, ledger',
      expect.stringMatching(/^relay\/a\.ts:1: imports \.\.\/client/),
      'utils/a.ts: its folder is not in scripts/import-rules.js',
    ],
  });
});

test('within the relay and the host, only declared edges pass', () => {
  const { problems } = check({
    'host/core/a.ts': "import '../turns/a.ts';",
    'host/link/a.ts': "import type { Dispatcher } from '../dispatcher.ts';",
    'relay/core/a.ts': "import type { A } from '../features/files/a.ts';",
    'relay/features/channels/a.ts': "import '../messages/a.ts';",
    'relay/features/polls/a.ts': '',
  });
  expect(problems).toEqual([
    'host/core/a.ts:1: imports ../turns/a.ts, but host/core/ may import nothing else in host/',
    'host/link/a.ts:1: imports ../dispatcher.ts, but host/link/ may import core',
    'relay/core/a.ts:1: imports ../features/files/a.ts, but relay/core/ may import auth, cluster',
    'relay/features/channels/a.ts:1: imports ../messages/a.ts, but relay/features/channels/ may import core, auth, cluster',
    'relay/features/polls/a.ts: its folder is not in scripts/import-rules.js',
  ]);
});

test('a cycle in the rules, and a ninth loose file, are refused', () => {
  const rules = join(scratchDir(), 'rules.mjs');
  const cycle = "export const folders = { host: { a: ['b'], b: ['a'] } };";
  writeFileSync(
    rules,
    `export { layers, runsInBrowsers, MOST_LOOSE_FILES } from '${ROOT}/scripts/import-rules.js'; ${cycle}`,
  );
  const loose = Object.fromEntries(Array.from({ length: 9 }, (_, index) => [`host/${index}.ts`, '']));
  expect(check(loose, rules).problems).toEqual([
    expect.stringContaining('list b before a, which imports it'),
    'host/ has 9 loose files, and may have 8',
  ]);
});
