import { expect, test } from 'vitest';
import { addPuppet } from '../agents/puppet.ts';
import { LONG_LEASE, startWorkspace } from '../support/workspace.ts';
import { addBuilder, ask, makeRepository } from './support.ts';

test("an agent reads its turn's task and diff, in pages, and only as far as its asker may", async () => {
  const workspace = await startWorkspace({ env: LONG_LEASE });
  const { ada } = workspace;
  await addBuilder(ada, 'builder', makeRepository(ada, 'app').dir, { check: 'echo all good' });
  const reviewer = await addPuppet(ada, 'reviewer', { respondTo: 'anyone' });
  const { id } = await ask(ada, 'builder', String.raw`seq 9000 > long; printf '\0' > binary; echo secret > short`);

  await ada.client.send('general', '@reviewer look', { replyTo: id });
  const turn = await reviewer.nextTurn();
  expect(await turn.tool('task')).toMatch(/asked by ada.*3 files, \+9001 -0.*passed.*"all good"/s);
  const pages = [await turn.tool('diff')];
  while (pages.at(-1)?.includes('For more')) pages.push(await turn.tool('diff', { page: pages.length + 1 }));
  expect(Math.max(...pages.map(({ length }) => length))).toBeLessThan(40_000);
  expect(pages.join('\n')).toMatch(/File binary \(added, \+0 -0, binary\).*part 1 of 3.*\+9000\n.*\+secret/s);
  expect((await turn.tool('diff', { path: 'short' })).match(/^File .*/gm)).toEqual(['File short (added, +1 -0)']);
  expect(await turn.refused('diff', { page: 9 })).toContain('There is no page 9');
  expect((await turn.shell('wilco task; wilco diff')).stdout).toMatch(/asked by +ada.*^\+secret$/ms);
  for (const verb of ['land', 'discard', 'check'])
    expect(await turn.shell(`wilco ${verb} ${id}`)).toMatchObject({ code: 3 });
  turn.end('Fine.');

  const bo = await workspace.addPerson('bo');
  await bo.client.send('general', '@reviewer read it to me', { replyTo: id });
  const forBo = await (await reviewer.nextTurn()).tool('diff');
  expect(forBo).toContain('File short');
  expect(forBo).not.toContain('secret');
});
