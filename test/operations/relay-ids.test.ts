import { expect, test } from 'vitest';
import { checkReplyIds } from '../../src/host/link/check-ids.ts';
import { scout, turnOf } from '../host/fixtures.ts';

const reply = (changes: object) => ({ agents: null, turns: [], commands: [], ...changes });
const PATH = '../../elsewhere';

test("a host rejects a relay's reply that has a path in place of an id", () => {
  const agents = [{ pubkey: scout.pubkey, name: 'scout', stopped: false }];
  expect(() =>
    checkReplyIds(reply({ agents, turns: [turnOf('hello')], commands: [{ target: scout.pubkey }] })),
  ).not.toThrow();
  for (const field of ['agent', 'delivery', 'attempt', 'thread', 'rotation'])
    expect(() => checkReplyIds(reply({ turns: [turnOf('hello', { [field]: PATH })] }))).toThrow(`turns.0.${field}`);
  expect(() => checkReplyIds(reply({ agents: [{ ...agents[0], pubkey: PATH }] }))).toThrow('agents.0.pubkey');
  expect(() => checkReplyIds(reply({ commands: [{ target: PATH }] }))).toThrow('commands.0.target');
});
