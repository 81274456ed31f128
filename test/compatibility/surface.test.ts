import { expect, test } from 'vitest';
import { findBreakingChanges, readSnapshot, readSurface } from './surface.ts';

test('every public command, flag, operation, field, tool and export is still there', async () => {
  const advice =
    "This breaks users' scripts: put it back. Additions are fine, and `npm run snapshot:surface` records them";
  expect(findBreakingChanges(readSnapshot(), await readSurface()), advice).toEqual([]);
});

test('the snapshot covers each kind of name', () => {
  const some = ['command wilco agents add takes --exec', 'operation me gives me.name', 'tool send takes text'];
  expect(readSnapshot()).toEqual(expect.arrayContaining([...some, 'client Delivery', 'client Wilco.send']));
});

test('a removal or a new requirement is a breaking change, but an addition or a dropped requirement is not', () => {
  const promised = ['tool a', 'tool a takes x', 'tool a requires x'];
  expect(
    findBreakingChanges(promised, ['tool a', 'tool a takes x', 'tool a takes y', 'tool b', 'tool b requires z']),
  ).toEqual([]);
  expect(findBreakingChanges(promised, ['tool a', 'tool a requires y'])).toEqual([
    'gone: tool a takes x',
    'newly required: tool a requires y',
  ]);
});
