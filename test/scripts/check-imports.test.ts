import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';
import { scratchDir } from '../support/scope.ts';

function check(files) {
  const src = scratchDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(src, name)), { recursive: true });
    writeFileSync(join(src, name), text);
  }
  const { status, stderr } = spawnSync(process.execPath, [join(ROOT, 'scripts/check-imports.js'), src], {
    encoding: 'utf8',
  });
  return { status, faults: stderr.replaceAll(`${src}/`, '').split('\n').filter(Boolean) };
}

test('imports that point the right way pass', () => {
  expect(
    check({
      'host/deep/a.ts': "import { z } from 'zod'; import 'node:fs'; import '../b.ts'; import '../../client/c.ts';",
      'hook/a.ts': "import type { Reply } from '../home/socket.ts'; import 'node:net';",
    }),
  ).toEqual({ status: 0, faults: [] });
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
    faults: [
      'client/a.ts:1: imports node:fs, but client/ must run in browsers',
      'hook/a.ts:1: imports zod, but hook/ may import only Node and types',
      'ledger/a.ts:2: imports ../store/rows.ts, but ledger/ may import protocol',
      'policy/a.ts:1: imports ../relay/a.ts, but policy/ may import protocol',
      expect.stringMatching(/^relay\/a\.ts:1: imports \.\.\/client/),
      'utils/a.ts: its folder is not in the table of imports',
    ],
  });
});
