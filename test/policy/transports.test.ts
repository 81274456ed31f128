// Every operation and every kind of event, by every route, for each key that must get nowhere. Each of these keys belongs
// or belonged to an admin, and has a socket and a bearer token from before it lost its access, if it ever had any. A
// script's token gets only as far as its own asks.

import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { hostOperations, INTERNAL_PATH, INTERNAL_VERSION, VERSION_HEADER } from '../../src/protocol/host-operations.ts';
import { API_PATH } from '../../src/protocol/http.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { operations } from '../../src/protocol/operations/index.ts';
import * as templates from '../../src/protocol/templates.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { kinds } from '../../src/relay/kinds.ts';
import { AudioWire, startHuddle } from '../huddles/support.ts';
import { addRecovery, rotate } from '../keys/support.ts';
import { onBothEngines } from '../support/engines.ts';
import { event, nip98, post, say, sharedRelay, signed, Wire } from '../support/wire.ts';
import { tokenOf } from '../tokens/support.ts';

const REASONS = { 'a replaced key': 'replaced', 'a recovery key': 'not_a_member', 'a removed member': 'removed' };
const TOKEN = 'a token';
const TOKEN_LIMIT = 'a token can only ask the agents that it names';
const OPEN_TO_TOKENS = [
  'cancel',
  'channels.get',
  'deliveries',
  'draft',
  'messages.get',
  'publish',
  'sent',
  'token',
  'why',
];
const OPEN_TO_ANYONE = [
  'keys.change',
  'keys.get',
  'links.check',
  'links.claim',
  'notifiers.forOutage',
  'resets.check',
  'resets.claim',
];

onBothEngines('the routes into the relay', (engine) => {
  // A huddle that nobody joins ends after `pickup`, which would add an event to the log.
  const relay = sharedRelay(engine, { timers: { pickup: HOUR } });
  const outsiders = {};
  let [file, huddle, invite] = [];

  beforeAll(async () => {
    const { ada } = relay;
    async function admin(name) {
      const person = await relay.person(name);
      await ada.wilco.publish(templates.setRelayRole(person.pubkey, 'admin'));
      const [{ token }, wire] = [await person.wilco.call('token', {}), await Wire.as(relay.url, person, relay.scope)];
      return { ...person, token, wire };
    }
    const [bo, cy] = [await admin('bo'), await admin('cy')];
    file = await ada.wilco.upload(new File(['canary'], 'canary.txt'));
    await ada.wilco.send('general', 'canary', { files: [file] });
    huddle = await startHuddle(ada, relay.general);
    outsiders['a recovery key'] = await addRecovery(relay, bo);
    outsiders['a replaced key'] = bo;
    outsiders['a removed member'] = cy;
    await relay.outsideAgent('fizz');
    const ci = await tokenOf(relay, ada, ['fizz']);
    outsiders[TOKEN] = { ...ci, token: (await ci.wilco.call('token', {})).token };
    invite = parseLink((await ada.wilco.call('links.invite', {})).url).code;
    await rotate(relay, bo);
    await ada.wilco.publish(templates.removeFromRelay(cy.pubkey));
  });

  const logLength = async () => (await post(`${relay.url}/count`, relay.ada, [{}])).body.count;

  test('only the operations that take a link or a key history are open to anyone', () => {
    expect(
      Object.keys(operations)
        .filter((name) => operations[name].callers === 'anyone')
        .sort(),
    ).toEqual(OPEN_TO_ANYONE);
  });

  test("only the operations for a token's own asks are open to it", () => {
    expect(
      Object.keys(operations)
        .filter((name) => operations[name].openToTokens)
        .sort(),
    ).toEqual(OPEN_TO_TOKENS);
  });

  test.each([...Object.keys(REASONS), TOKEN])('%s gets nowhere', async (who) => {
    const outsider = outsiders[who];
    const isToken = who === TOKEN;
    const open = isToken ? OPEN_TO_TOKENS : OPEN_TO_ANYONE;
    const refusal = isToken ? TOKEN_LIMIT : 'not a relay member';
    const before = await logLength();
    const credentials = [{}, ...(outsider.token ? [{ authorization: `Bearer ${outsider.token}` }] : [])];
    const paths = [
      ...Object.keys(operations).flatMap((name) => (open.includes(name) ? [] : `${API_PATH}/${name}`)),
      ...Object.keys(hostOperations).map((name) => `${INTERNAL_PATH}/${name}`),
    ];
    const tags = [
      ['h', relay.general],
      ['p', relay.ada.pubkey],
    ];
    const events = [...Object.keys(kinds.handlers), 20001, 20002].map((kind) =>
      signed(outsider, event(Number(kind), tags)),
    );

    for (const credential of credentials) {
      const headers = { ...credential, [VERSION_HEADER]: String(INTERNAL_VERSION) };
      const send = (path, body) => post(relay.url + path, outsider, body, headers);
      const body = isToken ? { message: expect.stringContaining(TOKEN_LIMIT) } : { reason: REASONS[who] };
      for (const path of paths) expect(await send(path, {}), path).toMatchObject({ status: 403, body });
      const refused = {
        status: 403,
        body: { error: isToken ? expect.stringContaining(TOKEN_LIMIT) : 'relay_membership_required' },
      };
      for (const path of ['/query', '/count']) expect(await send(path, [{}]), path).toMatchObject(refused);
      expect(await send('/api/invites', {})).toMatchObject(refused);
      expect(await send('/events', signed(outsider, say(relay.general, 'hello')))).toMatchObject(refused);
      expect((await send('/api/invites/claim', { code: invite })).status).toBe(403);
      for (const [name, input] of [
        ['links.claim', { code: invite }],
        ['notifiers.forOutage', { secret: '' }],
      ])
        expect((await send(`${API_PATH}/${name}`, input)).status, name).toBe(403);
      expect((await send(`${API_PATH}/keys.get`, {})).status).toBe(who === 'a recovery key' ? 200 : 403);
    }

    const fileUrl = `${relay.url}/media/${file.sha256}`;
    const blossom = (verb, hash) => {
      const proof = signed(
        outsider,
        event(24242, [
          ['t', verb],
          ['x', hash],
          ['expiration', String(2 ** 32)],
        ]),
      );
      return `Nostr ${Buffer.from(JSON.stringify(proof)).toString('base64')}`;
    };
    for (const authorization of [
      blossom('get', file.sha256),
      nip98(outsider, fileUrl, '', { method: 'GET', payload: undefined }),
      credentials[1]?.authorization,
    ].filter(Boolean))
      expect((await fetch(fileUrl, { headers: { authorization } })).status).toBe(isToken ? 404 : 403);
    const authorization = blossom('upload', createHash('sha256').update('new').digest('hex'));
    expect(
      (await fetch(`${relay.url}/upload`, { method: 'PUT', body: 'new', headers: { authorization } })).status,
    ).toBe(isToken ? 200 : 403);

    if (outsider.wire) expect(await outsider.wire.closed).toBe(1008);
    const wire = new Wire(relay.url);
    expect(await wire.signIn(outsider)).toMatch(new RegExp(`^restricted: ${refusal}`));
    for (const it of events)
      expect(await wire.submit(it)).toMatchObject({ ok: false, text: 'auth-required: not authenticated' });
    expect((await wire.subscribe({})).refusal).toBe('auth-required: not authenticated');

    const audio = new AudioWire(relay.url, huddle);
    await audio.signIn(outsider);
    expect(await audio.next('joined', 'error')).toMatchObject({
      type: 'error',
      message: expect.stringContaining(refusal),
    });
    expect(await logLength()).toBe(before);
  });
});
