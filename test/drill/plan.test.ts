import { expect, test } from 'vitest';
import { FULL_DRILL, SHORT_DRILL } from '../../drill/config.ts';
import { faultKinds } from '../../drill/fault-kinds.ts';
import { planDrill } from '../../drill/plan.ts';

test('a seed gives the same plan each time, and a different seed gives a different plan', () => {
  expect(planDrill(7, SHORT_DRILL, 'sqlite')).toEqual(planDrill(7, SHORT_DRILL, 'sqlite'));
  expect(planDrill(7, SHORT_DRILL, 'sqlite')).not.toEqual(planDrill(8, SHORT_DRILL, 'sqlite'));
});

test.each(['sqlite', 'cluster'] as const)('a short drill on %s has every kind of fault that applies', (layout) => {
  const planned = new Set(planDrill(1, SHORT_DRILL, layout).flatMap((step) => ('kind' in step ? step.kind : [])));
  const kinds = Object.entries(faultKinds).flatMap(([kind, { only = layout }]) => (only === layout ? kind : []));
  expect(planned).toEqual(new Set(kinds));
});

test('a full drill has 10,000 mentions of 20 agents, with chains, threads and DMs, and over 200 faults', () => {
  const plan = planDrill(1, FULL_DRILL, 'sqlite');
  const mentions = plan.filter((step) => 'job' in step);
  expect(mentions).toHaveLength(10_000);
  expect(plan.filter((step) => 'kind' in step).length).toBeGreaterThan(200);
  expect(new Set(mentions.map(({ route }) => route[0])).size).toBe(20);
  expect(new Set(mentions.map(({ route }) => route.length))).toEqual(new Set([1, 2, 3, 4]));
  expect(mentions.some(({ parentJob }) => parentJob !== null)).toBe(true);
  expect(mentions.some(({ channel }) => channel.startsWith('@'))).toBe(true);
});

test.each([
  ['short', SHORT_DRILL],
  ['full', FULL_DRILL],
])('a %s drill has landings to spare, a discard, checks that pass and fail, and rotations', (_, size) => {
  const plan = planDrill(1, size, 'sqlite');
  const tasks = plan.filter((step) => 'firstJob' in step);
  expect(tasks.filter(({ decision }) => decision === 'land').length).toBeGreaterThan(size.minLandings);
  expect(tasks.some(({ decision }) => decision === 'discard')).toBe(true);
  expect(new Set(tasks.map(({ failsCheck }) => failsCheck))).toEqual(new Set([true, false]));
  expect(plan.filter((step) => 'rotates' in step)).toHaveLength(size.rotations);
});
