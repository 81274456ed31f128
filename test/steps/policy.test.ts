import { expect, test } from 'vitest';
import { stepAccessOf, visibleStep } from '../../src/policy/steps.ts';
import { Directory } from '../../src/protocol/directory.ts';
import { step } from './support.ts';

function accessOf(viewer: string, { respondTo = ['bo', 'cy'] as unknown, couldPost = true, members = {} } = {}) {
  const people = ['ada', 'bo', 'cy', 'di'].map((pubkey) => ({ type: 'person', pubkey }));
  const agents = ['scout', 'fizz'].map((pubkey) => ({
    type: 'agent',
    pubkey,
    owner: 'ada',
    respondTo,
    hosts: ['laptop'],
  }));
  const channel = { id: 'dev', private: Object.keys(members).length > 0, members };
  const directory = new Directory(
    new Map([...people, ...agents].map((it) => [it.pubkey, it])),
    new Map([['dev', channel]]),
  );
  return stepAccessOf(directory, viewer, { agent: 'scout', channel: 'dev', origin: 'bo', couldPost });
}

test.each([
  ['the owner', 'ada', {}, 'private'],
  ['the owner of an agent that answers nobody', 'ada', { respondTo: 'nobody' }, 'private'],
  ['the origin', 'bo', {}, 'private'],
  ['an origin who may no longer ask', 'bo', { respondTo: 'owner' }, 'plan'],
  ['someone else whom it answers', 'cy', {}, 'steps'],
  ['someone whom it does not answer', 'di', {}, 'plan'],
  ["the owner's other agent", 'fizz', {}, 'plan'],
  ['the origin, where it may not post', 'bo', { couldPost: false }, 'counts'],
  ['the owner, outside the channel', 'ada', { members: { bo: 'member' } }, 'nothing'],
  ['a stranger to the workspace', 'eve', { respondTo: 'anyone' }, 'nothing'],
])('%s', (_, viewer, options, access) => {
  expect(accessOf(viewer, options)).toBe(access);
});

test('a private step keeps only its place and status for other askers', () => {
  const diff = { text: 'secret', added: 1, removed: 0 };
  const secret = step({ title: 'secret', input: 'secret', output: 'secret', diff, isPrivate: true, status: 'failed' });
  expect(visibleStep(secret, 'private')).toEqual(secret);
  expect(visibleStep(secret, 'steps')).toMatchObject({ index: 0, status: 'failed' });
  expect(JSON.stringify(visibleStep(secret, 'steps'))).not.toContain('secret');
});
