// Every act, for every kind of actor. test/policy/transports.test.ts shows that each route ends at these checks.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { gate, readGate } from '../../src/policy/gate.ts';
import { checkKey } from '../../src/policy/keys.ts';
import { Directory } from '../../src/protocol/directory.ts';

const person = (name, role = 'member', more = {}) => ({
  type: 'person',
  pubkey: name,
  name,
  role,
  addPolicy: 'anyone',
  ...more,
});
const agent = (name, owner, attester, hosts) => ({
  type: 'agent',
  pubkey: name,
  name,
  owner,
  authTag: ['auth', attester],
  hosts,
  respondTo: 'owner',
  addPolicy: 'anyone',
});
const channel = (id, members, more = {}) => ({
  id,
  name: id,
  type: 'stream',
  private: true,
  joinRole: 'member',
  members,
  ...more,
});

// The workspace's owner has rotated, so `replaced` is both their first key and their account's id.
const OWNER = 'replaced';
const RESET = 'before-reset';
const identities = [
  person(OWNER, 'owner', {
    keyChanges: [
      { type: 'addRecovery', key: 'recovery', by: OWNER, at: 1 },
      { type: 'rotate', key: 'owner', by: OWNER, at: 2 },
    ],
  }),
  person('admin', 'admin'),
  person('member'),
  person('removed', 'admin', { removed: true }),
  person(RESET, 'member', { keyChanges: [{ type: 'reset', key: 'reset', at: 1 }] }),
  agent('agent', OWNER, 'owner', ['host']),
  agent('waiting', RESET, RESET, ['waiting-host']),
  { type: 'token', pubkey: 'token', name: 'ci', owner: OWNER, channels: { agent: 'solo' } },
  { type: 'host', pubkey: 'host', name: 'host', owner: OWNER },
  { type: 'host', pubkey: 'waiting-host', name: 'waiting-host', owner: RESET },
];
const members = { [OWNER]: 'owner', agent: 'bot', removed: 'owner' };
const channels = [
  channel('open', members, { private: false }),
  channel('secret', members),
  channel('solo', members),
  channel('dm', { [OWNER]: 'member', removed: 'member' }, { type: 'dm' }),
  channel('huddle', members, { creator: OWNER, huddle: { parent: 'secret' } }),
];
const directory = new Directory(
  new Map(identities.map((it) => [it.pubkey, it])),
  new Map(channels.map((it) => [it.id, it])),
);

const KEYS = [
  'owner',
  'admin',
  'member',
  'reset',
  'agent',
  'host',
  'token',
  'replaced',
  'recovery',
  'removed',
  'stranger',
];
const PEOPLE = 'owner admin member reset';
const MEMBERS = `${PEOPLE} agent`;

/** As the relay does: the key is checked first, and then its account. */
const allowedKeys = (check, act) =>
  KEYS.filter(
    (key) =>
      !checkKey(directory, key) &&
      !check(directory, directory.accountOf(key), typeof act === 'function' ? act(key) : act),
  ).join(' ');

const delivery = (to, origin) => ({ from: origin, to, channel: 'open', chain: { origin } });

const WRITES = {
  post: [
    [{ channel: 'open' }, MEMBERS],
    [{ channel: 'secret' }, 'owner agent'],
    [{ channel: 'dm' }, 'owner'],
    [{ channel: 'solo' }, 'owner agent token'],
    [{ channel: 'unknown' }, ''],
  ],
  amend: [
    [{ channel: 'open', verb: 'edit', author: OWNER }, 'owner'],
    [{ channel: 'open', verb: 'delete', author: 'agent' }, 'owner agent'],
    [{ channel: 'open', verb: 'moderate', author: 'member' }, 'owner member'],
  ],
  addMember: [[{ channel: 'secret', invitee: { pubkey: 'member', role: 'member' } }, 'owner agent']],
  removeMember: [[{ channel: 'open', target: 'agent' }, 'owner agent']],
  editChannel: [
    [{ channel: 'open', fields: ['name'] }, 'owner'],
    [{ channel: 'open', fields: ['auto_join'] }, 'owner admin'],
  ],
  deleteChannel: [[{ channel: 'open' }, 'owner']],
  join: [[{ channel: 'open' }, MEMBERS]],
  widenDm: [[{ channel: 'dm', added: ['member'] }, 'owner']],
  hideDm: [[{ channel: 'dm' }, 'owner']],
  saveWorkflow: [
    [{ channel: 'open', workingFor: [] }, MEMBERS],
    [{ channel: 'open', author: 'agent', workingFor: [OWNER] }, 'agent'],
    [{ channel: 'open', author: 'agent', workingFor: [OWNER, 'member'] }, ''],
  ],
  runWorkflow: [
    [{ channel: 'open', author: 'agent' }, 'owner agent'],
    [{ channel: 'secret', author: 'member' }, ''],
  ],
  joinHuddle: [[{ channel: 'secret', huddle: 'huddle' }, 'owner agent']],
  endHuddle: [[{ channel: 'secret', huddle: 'huddle' }, 'owner']],
  sendEvent: [[{}, MEMBERS]],
  publishOutsideChannel: [[{}, MEMBERS]],
  deleteEvent: [
    [{ author: 'agent' }, 'owner agent'],
    [{ author: 'waiting' }, ''],
  ],
  upload: [[{}, `${MEMBERS} token`]],
  markRead: [[{}, MEMBERS]],
  finishTurn: [
    [{ host: 'host' }, 'agent'],
    [{ host: OWNER }, ''],
  ],
  reportSteps: [[{ host: 'host' }, 'agent']],
  dismiss: [
    [{ agent: 'agent' }, 'owner'],
    [{ agent: 'waiting' }, ''],
  ],
  createChannel: [[{ private: true, invitees: [] }, PEOPLE]],
  openDm: [
    [{ others: ['admin'] }, PEOPLE],
    [{ others: [OWNER] }, MEMBERS],
  ],
  link: [
    [{ for: 'invite' }, 'owner admin'],
    [{ for: 'signIn' }, PEOPLE],
    [{ for: 'pair' }, PEOPLE],
  ],
  resetKey: [
    [{ target: 'member' }, 'owner admin'],
    [{ target: 'admin' }, 'owner'],
    [{ target: OWNER }, ''],
    [{ target: 'agent' }, ''],
    [{ target: 'removed' }, ''],
  ],
  revokeInvite: [[{}, 'owner admin']],
  createToken: [
    [{ agents: ['agent'] }, 'owner'],
    [{ agents: ['waiting'] }, ''],
  ],
  revokeToken: [[{ owner: 'member' }, 'owner admin member']],
  addPerson: [
    [{ role: 'member' }, 'owner admin'],
    [{ role: 'admin' }, 'owner'],
  ],
  removePerson: [
    [{ target: 'member' }, 'owner admin'],
    [{ target: OWNER }, ''],
  ],
  setRole: [[{ target: 'member' }, 'owner']],
  leaveRelay: [[{}, 'admin member reset agent']],
  archive: [[{ target: 'member' }, 'owner admin member']],
  addAgent: [
    [{ agent: 'new', owner: OWNER }, 'owner host'],
    [{ agent: 'recovery', owner: OWNER }, ''],
    [{ agent: 'reset', owner: OWNER }, ''],
  ],
  removeAgent: [[{ agent: 'waiting' }, 'owner admin reset']],
  replaceHostKey: [
    [{ owner: OWNER }, 'owner'],
    [{ owner: RESET }, 'reset'],
  ],
  replaceWebhookSecret: [
    [{ author: 'agent' }, 'owner'],
    [{ author: 'member' }, 'member'],
  ],
  replaceAllWebhookSecrets: [[{}, 'owner']],
  setRetention: [[{}, 'owner admin']],
  removeHost: [
    [{ owner: OWNER }, 'owner'],
    [{ owner: RESET }, 'reset'],
  ],
  command: [
    [{ target: 'agent', action: 'approve' }, 'owner'],
    [{ target: 'agent', action: 'ping' }, 'owner agent'],
    [{ target: 'waiting', action: 'approve' }, ''],
    [{ target: 'waiting-host', action: 'land' }, ''],
  ],
  answerQuestion: [
    [{ delivery: delivery('agent', 'member') }, 'owner member'],
    [{ delivery: delivery('waiting', RESET) }, ''],
  ],
  ownerPrivate: [
    [{ others: ['agent'] }, 'owner'],
    [{ others: [OWNER] }, 'agent'],
    [{ others: ['waiting'] }, ''],
  ],
  writeMemory: [
    [{ others: ['agent'] }, 'owner'],
    [{ others: ['waiting'] }, ''],
  ],
  steer: [
    [{ verb: 'cancel', delivery: delivery('agent', 'member') }, 'owner member'],
    [{ verb: 'retry', delivery: delivery('waiting', 'member') }, 'member'],
  ],
  notify: [
    [{ reachesPrivate: false }, PEOPLE],
    [{ reachesPrivate: true }, 'owner'],
  ],
  fileLease: [
    [{ holder: 'agent' }, 'owner agent'],
    [{ holder: 'waiting' }, ''],
  ],
  recheck: [[{ owner: OWNER }, 'owner']],
  hostTask: [[{ agents: ['agent'], hosts: [] }, 'host']],
  heartbeat: [[{}, 'host']],
  // The link's code is the credential. A recovery key or a removed member's old link is refused when it is applied.
  claimLink: [[{}, `${MEMBERS} host recovery removed stranger`]],
  changeKey: [[(by) => ({ by }), `${PEOPLE} recovery`]],
};

const READS = {
  readMembers: [[{}, MEMBERS]],
  readOwn: [[{}, `${MEMBERS} token`]],
  readInvites: [[{}, 'owner admin']],
  readAllTokens: [[{}, 'owner admin']],
  readChannel: [
    [{ channel: 'open' }, MEMBERS],
    [{ channel: 'secret' }, 'owner agent'],
    [{ channel: 'unknown' }, ''],
  ],
  readAcrossChannels: [[{}, MEMBERS]],
  readEvents: [[{}, `${MEMBERS} host`]],
  readFile: [
    [{ channels: ['secret'], uploaders: [] }, 'owner agent'],
    [{ channels: [], uploaders: ['member', 'removed'] }, 'member'],
  ],
  readAudit: [[{}, 'owner admin']],
  readStorage: [[{}, 'owner admin']],
  readKeys: [[(key) => ({ key }), `${PEOPLE} recovery`]],
  readReset: [[{ target: 'member' }, 'owner admin']],
  readMemory: [[{ agent: 'agent' }, 'owner agent']],
};

test('the table has every act', () => {
  const source = readFileSync(new URL('../../src/policy/act.ts', import.meta.url), 'utf8');
  const types = [...source.matchAll(/\btype: ('[^;}]+)/g)].flatMap(([, union]) => union.match(/\w+/g));
  expect(Object.keys({ ...WRITES, ...READS }).sort()).toEqual([...new Set(types)].sort());
});

const rowsOf = (table, check) => Object.entries(table).map(([type, cases]) => [type, cases, check]);

test.each([...rowsOf(WRITES, gate), ...rowsOf(READS, readGate)])('%s', (type, cases, check) => {
  for (const [fields, keys] of cases) {
    const act = (key) => ({ type, ...(typeof fields === 'function' ? fields(key) : fields) });
    expect(allowedKeys(check, act), JSON.stringify(fields)).toBe(keys);
  }
});
