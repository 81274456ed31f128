import { expect, test } from 'vitest';
import { mayCallForAgent } from '../../src/policy/agent-proxy.ts';

import { checkTurnScope, directoryInTurns } from '../../src/policy/turn-scope.ts';
import { Directory } from '../../src/protocol/directory.ts';
import { operations } from '../../src/protocol/operations/index.ts';

const person = (name) => ({ type: 'person', pubkey: name, name, role: 'member' });
const channel = (id, members, more = {}) => ({
  id,
  name: id,
  hiddenBy: [],
  type: 'stream',
  private: true,
  joinRole: 'member',
  members: Object.fromEntries(members.map((member) => [member, 'member'])),
  ...more,
});

const directory = new Directory(
  new Map(
    [
      person('ada'),
      person('bo'),
      { type: 'agent', pubkey: 'fizz', name: 'fizz', owner: 'ada', hosts: ['laptop'] },
      { type: 'host', pubkey: 'laptop', name: 'laptop', owner: 'ada' },
    ].map((identity) => [identity.pubkey, identity]),
  ),
  new Map(
    [
      channel('open', [], { private: false }),
      channel('secret', ['ada', 'fizz']),
      channel('work', ['ada', 'fizz']),
      channel('dm', ['ada', 'fizz'], { type: 'dm' }),
    ].map((it) => [it.id, it]),
  ),
);

test('a turn reads what its origin and every party may read, and can find where it must write', () => {
  const turn = (origin, parties) => [{ chain: { origin, parties }, session: { channel: 'work' } }];
  const channels = (turns, scope) => [...directoryInTurns(directory, 'fizz', turns, scope).channels.keys()];
  expect(channels(turn('ada'), 'shared')).toEqual(['open', 'secret', 'work', 'dm']);
  expect(channels(turn('bo'), 'shared')).toEqual(['open']);
  expect(channels(turn('ada', ['bo']), 'shared')).toEqual(['open']);
  expect(channels(turn('bo'), 'replyChannels')).toEqual(['open', 'work', 'dm']);
  expect(checkTurnScope(directory, 'fizz', turn('ada'), 'ownerOnly')).toBeNull();
  expect(checkTurnScope(directory, 'fizz', turn('ada', ['bo']), 'ownerOnly')?.code).toBe('auth_error');
});

test('an agent cannot call credential operations or unknown operations through its host', () => {
  const credentials = [
    'token',
    'publish',
    'agents.add',
    'notifiers.export',
    'links.invite',
    'links.signIn',
    'links.pair',
    'links.check',
    'links.claim',
  ];
  expect(Object.keys(operations)).toEqual(expect.arrayContaining(credentials));
  expect([...credentials, 'constructor', 'polls.list', 'who'].filter(mayCallForAgent)).toEqual(['who']);
});
