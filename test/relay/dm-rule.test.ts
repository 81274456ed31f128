// Every way to write, by a person and by an agent, in every kind of place, by every route.

import { beforeAll, describe, expect, test } from 'vitest';
import { run } from '../../src/client/workflows.ts';
import { gate } from '../../src/policy/gate.ts';
import { Directory } from '../../src/protocol/directory.ts';
import { fileTags } from '../../src/protocol/files.ts';
import { addToChannel } from '../../src/protocol/templates.ts';
import { saveWorkflow } from '../../src/protocol/workflows.ts';
import { AudioWire, huddleEvent, makeStream, startHuddle } from '../huddles/support.ts';
import { sqlite } from '../support/engines.ts';
import type { Actor } from '../support/relay.ts';
import { event, makeChannel, openDm, post, replyTag, say, sharedRelay, signed, Wire } from '../support/wire.ts';
import { create, source } from '../workflows/support.ts';

const DM_RULE = 'agents cannot post in direct messages; start a Solo chat that includes your owner instead';
const PLACES = ["owner's DM", "stranger's DM", 'group DM with the owner', 'stream'] as const;
const ROUTES = ['socket', 'bridge', 'operation'] as const;

const relay = sharedRelay(sqlite);
const wires = new Map<Actor, Wire>();
const setups = new Map<string, { actor: Actor; channel: string; others: Actor[] }>();
let newcomer: Actor;

beforeAll(async () => {
  const [{ ada }, bo, cy, agent] = [
    relay,
    await relay.person('bo'),
    await relay.person('cy'),
    await relay.outsideAgent('fizz'),
  ];
  newcomer = await relay.person('newcomer');
  for (const actor of [ada, bo, cy, agent]) wires.set(actor, await Wire.as(relay.url, actor, relay.scope));
  const othersByPlace = { [PLACES[0]]: [ada], [PLACES[1]]: [bo], [PLACES[2]]: [ada, bo], stream: [bo] };
  for (const [who, actor] of Object.entries({ person: cy, agent })) {
    for (const [place, others] of Object.entries(othersByPlace)) {
      const opener = wires.get(others[0]);
      const channel =
        place === 'stream'
          ? await makeChannel(opener, ['p', actor.pubkey])
          : await openDm(opener, actor, ...others.slice(1));
      setups.set(who + place, { actor, channel, others });
    }
  }
});

/** Resolves with the refusal, without its prefix, or with null. */
async function write(route: (typeof ROUTES)[number], actor: Actor, template) {
  if (route === 'operation')
    return actor.wilco.publish(template).then(
      () => null,
      (error) => error.message.split('. ')[0],
    );
  const sent = signed(actor, template);
  if (route === 'bridge')
    return (await post(`${relay.url}/events`, actor, sent)).body.error?.replace(/^\w+: /, '') ?? null;
  const { ok, text } = await wires.get(actor).submit(sent);
  return ok ? null : text.replace(/^\w+: /, '');
}

/** `target` is a message that the actor could amend: its own, wherever it can have one. */
const writes = {
  post: ({ channel }) => say(channel, 'hi'),
  reply: ({ channel, target }) => say(channel, 'hi', replyTag(target)),
  'a message with a file': ({ channel, file }) => say(channel, '', ...fileTags([file])),
  reaction: ({ target }) => event(7, [['e', target]], '+'),
  edit: ({ channel, target }) =>
    event(
      40003,
      [
        ['h', channel],
        ['e', target],
      ],
      'new',
    ),
  deletion: ({ target }) => event(5, [['e', target]]),
  'deletion by 9005': ({ channel, target }) =>
    event(9005, [
      ['h', channel],
      ['e', target],
    ]),
  typing: ({ channel }) => event(20002, [['h', channel]]),
  'another ephemeral': ({ channel }) => event(21234, [['h', channel]], 'hi'),
  canvas: ({ channel }) => event(40100, [['h', channel]], 'hi'),
  'a note with an h tag': ({ channel }) => event(1, [['h', channel]], 'hi'),
  topic: ({ channel }) =>
    event(9002, [
      ['h', channel],
      ['topic', 'hi'],
    ]),
  purpose: ({ channel }) =>
    event(9002, [
      ['h', channel],
      ['purpose', 'hi'],
    ]),
  'saving a workflow': ({ channel }) => saveWorkflow(crypto.randomUUID(), channel, source({ on: 'webhook' }, 'hi')),
  'adding a member': ({ channel }) =>
    event(9000, [
      ['h', channel],
      ['p', newcomer.pubkey],
    ]),
  widening: ({ channel }) =>
    event(41011, [
      ['h', channel],
      ['p', newcomer.pubkey],
    ]),
  opening: ({ others }) =>
    event(
      41010,
      others.map(({ pubkey }) => ['p', pubkey]),
    ),
};
const NEED_A_TARGET = /reply|reaction|edit|deletion/;

function expected(way: string, who: string, place: string) {
  const isAgent = who === 'agent';
  if (way === 'opening') return isAgent && place !== "owner's DM" ? DM_RULE : null;
  if (place === 'stream') return way === 'widening' ? 'that channel is not a DM' : null;
  if (isAgent && (place !== "owner's DM" || way === 'widening' || way === 'adding a member')) return DM_RULE;
  return way === 'adding a member' ? "a DM's members cannot change" : null;
}

describe.each(['person', 'agent'])('%s', (who) => {
  describe.each(PLACES)('in a %s', (place) => {
    test.each(Object.keys(writes))('%s', async (way) => {
      const { actor, channel, others } = setups.get(who + place);
      const author = expected('post', who, place) ? others[0] : actor;
      const attempt = async (route) => {
        const target = NEED_A_TARGET.test(way) ? await wires.get(author).publish(say(channel, 'target')) : '';
        const file = way.includes('file') ? await actor.wilco.upload(new File([route], 'notes.txt')) : undefined;
        return write(route, actor, writes[way]({ channel, others, target, file }));
      };
      expect(await Promise.all(ROUTES.map(attempt))).toEqual(ROUTES.map(() => expected(way, who, place)));
    });

    test('starting and ending a huddle', async () => {
      const { actor, channel } = setups.get(who + place);
      for (const route of ROUTES) {
        const id = crypto.randomUUID();
        for (const kind of [48100, 48103])
          expect(await write(route, actor, huddleEvent(kind, channel, id))).toBe(expected('post', who, place));
      }
    });

    test("joining another's huddle, even as a member of its stream", async () => {
      const { actor, channel, others } = setups.get(who + place);
      const [starter] = others;
      const huddle = await startHuddle(starter, channel, await makeStream(wires.get(starter)));
      const attempt = async () => (await new AudioWire(relay.url, huddle).signIn(actor)).message ?? null;
      const uninvited = await attempt();
      await starter.wilco.publish(addToChannel(huddle, actor.pubkey));
      expect([uninvited, await attempt()]).toEqual([expected('post', who, place), expected('post', who, place)]);
      await starter.wilco.publish(huddleEvent(48103, channel, huddle));
    });

    test("a workflow's message", async () => {
      const { actor, channel } = setups.get(who + place);
      const { error, messages } = await run(
        actor.wilco,
        await create(actor, 'general', { on: 'webhook' }, { text: 'hi', channel }),
      );
      const refusal = expected('post', who, place);
      expect([error, messages.length]).toEqual(refusal ? [`step s0: ${refusal}`, 0] : [null, 1]);
    });
  });
});

test('the refusal has the exact text that clients match', async () => {
  const { actor, channel } = setups.get("agentstranger's DM");
  expect((await wires.get(actor).try(say(channel, 'hi'))).text).toBe(`restricted: ${DM_RULE}`);
});

test.each([1059, 24200, 30174, 44200])(
  "the private kind %i reaches an agent's owner, and nobody else",
  async (kind) => {
    const wire = wires.get(setups.get('agentstream').actor);
    const to = async ({ pubkey }) => (await wire.try(event(kind, [['p', pubkey]]))).ok;
    expect([await to(relay.ada), await to(newcomer)]).toEqual([true, false]);
  },
);

test('a look-up that finds no owner refuses, whatever the write', () => {
  const channel = { id: 'dm', type: 'dm', private: true, members: { fizz: 'member', ada: 'member' }, hiddenBy: [] };
  const orphaned = new Directory()
    .withIdentity({ type: 'agent', pubkey: 'fizz', owner: 'ada', hosts: [] })
    .withChannel(channel);
  const owned = orphaned.withIdentity({ type: 'person', pubkey: 'ada', addPolicy: 'anyone' });
  for (const act of [
    { type: 'post', channel: 'dm' },
    { type: 'openDm', others: ['ada'] },
    { type: 'createChannel', private: true, invitees: [{ pubkey: 'ada', role: 'member' }] },
  ]) {
    expect(gate(owned, 'fizz', act)).toBeNull();
    expect(gate(orphaned, 'fizz', act).wire).toBe('restricted: not a relay member');
  }
});
