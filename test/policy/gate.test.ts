import { expect, test } from 'vitest';
import { mayCallForAgent } from '../../src/policy/agent-proxy.ts';
import { gate, readGate } from '../../src/policy/gate.ts';
import { checkTurnScope, directoryInTurns } from '../../src/policy/turn-scope.ts';
import { Directory } from '../../src/protocol/directory.ts';
import { operations } from '../../src/protocol/operations/index.ts';

const person = (name) => ({ type: 'person', pubkey: name, name, role: 'member' });
const channel = (id, members, more = {}) => ({
  id,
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

const KEYS = ['ada', 'bo', 'fizz', 'laptop', 'stranger'];
const allowedKeys = (check, act) => KEYS.filter((key) => check(directory, key, act) === null).join(' ');

test.each([
  [{ type: 'upload' }, 'ada bo fizz'],
  [{ type: 'claimLink' }, 'ada bo fizz laptop stranger'],
  [{ type: 'deleteEvent', author: 'fizz' }, 'ada fizz'],
  [{ type: 'dismiss', agent: 'fizz' }, 'ada'],
  [{ type: 'finishTurn', host: 'laptop' }, 'fizz'],
  [{ type: 'finishTurn', host: 'ada' }, ''],
  [{ type: 'runWorkflow', channel: 'open', author: 'fizz' }, 'ada fizz'],
  [{ type: 'runWorkflow', channel: 'secret', author: 'bo' }, ''],
  [{ type: 'saveWorkflow', channel: 'open', author: undefined, workingFor: [] }, 'ada bo fizz'],
  [{ type: 'revokeInvite' }, ''],
  [{ type: 'saveWorkflow', channel: 'open', author: 'fizz', workingFor: ['ada'] }, 'fizz'],
  [{ type: 'saveWorkflow', channel: 'open', author: 'fizz', workingFor: ['ada', 'bo'] }, ''],
])('the write %j is allowed for: %s', (act, keys) => {
  expect(allowedKeys(gate, act)).toBe(keys);
});

test.each([
  [{ type: 'readMembers' }, 'ada bo fizz'],
  [{ type: 'readInvites' }, ''],
  [{ type: 'readOwn' }, 'ada bo fizz'],
  [{ type: 'readAcrossChannels' }, 'ada bo fizz'],
  [{ type: 'readEvents' }, 'ada bo fizz laptop'],
  [{ type: 'readChannel', channel: 'open' }, 'ada bo fizz'],
  [{ type: 'readChannel', channel: 'secret' }, 'ada fizz'],
  [{ type: 'readChannel', channel: 'unknown' }, ''],
  [{ type: 'readFile', channels: ['secret'], uploaders: [] }, 'ada fizz'],
  [{ type: 'readFile', channels: [], uploaders: ['bo'] }, 'bo'],
  [{ type: 'readAudit' }, ''],
  [{ type: 'readMemory', agent: 'fizz' }, 'ada fizz'],
])('the read %j is allowed for: %s', (act, keys) => {
  expect(allowedKeys(readGate, act)).toBe(keys);
});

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
