import fc from 'fast-check';
import { expect, test } from 'vitest';
import { enterPhase, lastDay, newHistory, SLOT_MS, withAnswer } from '../../src/ledger/history.ts';
import { DAY, HOUR } from '../../src/protocol/time.ts';

const START = 1000 * DAY;
const phases = ['working', 'idle', 'down'];

test('the slots add up to the time spent in each phase within the last day, however long the history', () => {
  const change = fc.tuple(fc.constantFrom(...phases), fc.integer({ min: 0, max: 9 * HOUR }));
  fc.assert(
    fc.property(fc.array(change, { maxLength: 40 }), (changes) => {
      let [history, now] = [newHistory('scout', 'idle', START), START];
      const spans = changes.map(([phase, length]) => {
        history = enterPhase(history, phase, now);
        now += length;
        return { phase, from: now - length, to: now };
      });
      const { slots } = lastDay(history, now);
      expect(slots).toHaveLength(48);
      expect(history.slots.length).toBeLessThanOrEqual(48);
      for (const slot of slots) {
        const within = ({ from, to }) => Math.max(0, Math.min(to, slot.at + SLOT_MS) - Math.max(from, slot.at));
        const spent = (phase) => spans.filter((it) => it.phase === phase).reduce((sum, it) => sum + within(it), 0);
        expect(phases.map((phase) => slot[phase])).toEqual(phases.map(spent));
      }
    }),
  );
});

test('only the newest answers are kept, and only those of the last day are shown', () => {
  const answers = Array.from({ length: 150 }, (_, n) => ({ at: START + n, took: n }));
  const history = answers.reduce(withAnswer, newHistory('scout', 'idle', START));
  expect(lastDay(history, START + HOUR).answers).toEqual(answers.slice(50));
  expect(lastDay(history, START + 2 * DAY).answers).toEqual([]);
});
