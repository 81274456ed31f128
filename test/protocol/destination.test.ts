import { expect, test } from 'vitest';
import { destinationOf, findSoloChat } from '../../src/protocol/destination.ts';

test.each([
  ['stream', ['bo', 'scout'], 'thread'],
  ['solo', ['bo', 'scout', 'ada'], 'thread'],
  ['dm', ['ada', 'scout'], 'thread'],
  ['dm', ['bo', 'scout'], 'solo'],
  ['dm', ['ada', 'bo', 'scout'], 'solo'],
] as const)("ada's scout, asked in a %s of %j, answers in the %s", (type, pubkeys, expected) => {
  expect(destinationOf({ type, pubkeys: [...pubkeys] }, 'scout', 'ada')).toBe(expected);
});

test("a Solo chat is used only if it is the agent's own, unarchived, and has exactly those members", () => {
  const fit = { type: 'solo' as const, archived: false, creator: 'scout', pubkeys: ['ada', 'bo', 'scout'] };
  const unfit = [
    { ...fit, type: 'stream' as const },
    { ...fit, archived: true },
    { ...fit, creator: 'bo' },
    { ...fit, pubkeys: ['ada', 'scout'] },
    { ...fit, pubkeys: [...fit.pubkeys, 'cy'] },
  ];
  expect(findSoloChat([...unfit, fit], 'scout', ['bo', 'ada'])).toBe(fit);
  expect(findSoloChat(unfit, 'scout', ['ada', 'ada'])).toBe(unfit[3]);
});
