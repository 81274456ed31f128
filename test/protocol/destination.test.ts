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
  const suitable = { type: 'solo' as const, archived: false, creator: 'scout', pubkeys: ['ada', 'bo', 'scout'] };
  const unsuitable = [
    { ...suitable, type: 'stream' as const },
    { ...suitable, archived: true },
    { ...suitable, creator: 'bo' },
    { ...suitable, pubkeys: ['ada', 'scout'] },
    { ...suitable, pubkeys: [...suitable.pubkeys, 'cy'] },
  ];
  expect(findSoloChat([...unsuitable, suitable], 'scout', ['bo', 'ada'])).toBe(suitable);
  expect(findSoloChat(unsuitable, 'scout', ['ada', 'ada'])).toBe(unsuitable[3]);
});
