import { createHash, randomBytes } from 'node:crypto';
import { request } from 'node:http';
import Database from 'better-sqlite3';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { fileTags } from '../../src/protocol/files.ts';
import { limits } from '../../src/protocol/limits.ts';
import * as templates from '../../src/protocol/templates.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { png } from '../support/png.ts';
import { type Actor, relayOn, type TestRelay } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { sharedRelay } from '../support/wire.ts';

const hashOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
const randomFile = (size = 20) => new File([randomBytes(size)], 'data.bin');
const canRead = ({ wilco }: Actor, file: { sha256: string }) =>
  wilco.download(file).then(
    () => true,
    (error) => (error.code === 'not_found' ? false : Promise.reject(error)),
  );

function blossom({ key }: Actor, verb: string, tags: string[][], { age = 0, life = 60 } = {}) {
  const expiration = ['expiration', String(Math.floor(Date.now() / 1000) + life)];
  const event = key.sign({ kind: 24242, tags: [['t', verb], expiration, ...tags], content: verb }, Date.now() - age);
  return { authorization: `Nostr ${Buffer.from(JSON.stringify(event)).toString('base64url')}` };
}

async function sql({ database }: TestRelay, statement: string) {
  if (!database.startsWith('postgres')) {
    const db = new Database(database);
    try {
      return statement.startsWith('select') ? db.prepare(statement).all() : db.prepare(statement).run();
    } finally {
      db.close();
    }
  }
  const client = new pg.Client(database);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

const count = async (relay: TestRelay, table: string) =>
  Number((await sql(relay, `select count(*) as n from ${table}`))[0].n);

/** An upload whose body the test sends by hand. */
function beginUpload(relay: TestRelay, bytes: Buffer, headers = {}) {
  const signed = blossom(relay.ada, 'upload', [['x', hashOf(bytes)]]);
  const sending = request(`${relay.url}/upload`, { method: 'PUT', headers: { ...signed, ...headers } });
  const status = new Promise((resolve) =>
    sending
      .on('response', (reply) => resolve(reply.resume().statusCode))
      .on('error', (error) => resolve(error.message)),
  );
  return { sending, status };
}

onBothEngines('stored files', (engine) => {
  test('messages are accepted during a 25 MB upload, and the file is intact after a restart', async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const bytes = randomBytes(limits.fileBytes);
    const { sending, status } = beginUpload(relay, bytes, { 'content-length': bytes.length });
    sending.write(bytes.subarray(0, -1));
    await until('chunks are being stored', () => count(relay, 'file_chunk'));
    await wilco.send('general', 'meanwhile');
    const file = { url: '', sha256: hashOf(bytes), size: bytes.length, type: 'a/b', name: 'large.bin' };
    expect(await canRead(relay.ada, file)).toBe(false);
    sending.end(bytes.subarray(-1));
    expect(await status).toBe(200);

    await wilco.send('general', '', { files: [file] });
    await relay.restart();
    expect(hashOf(Buffer.from(await (await wilco.download(file)).arrayBuffer()))).toBe(file.sha256);
    expect(await count(relay, 'file_chunk')).toBe(100);
  });

  test('a file is stored once, for as long as a message or a recent upload refers to it', async () => {
    const relay = await relayOn(engine);
    const { wilco } = relay.ada;
    const twice = randomFile(300_000);
    const [kept, deleted, orphaned, stale] = await Promise.all(
      [twice, randomFile(2_500_000), randomFile(), randomFile(), twice].map((file) => wilco.upload(file)),
    );
    const doomed = await wilco.createChannel('doomed');
    await wilco.send('general', 'stays', { files: [kept] });
    await wilco.delete((await wilco.send('general', 'goes', { files: [kept, deleted] })).id);
    await wilco.send('doomed', '', { files: [orphaned] });
    await wilco.publish({ kind: 9008, tags: [['h', doomed.id]], content: '' });
    const cutOff = beginUpload(relay, randomBytes(1));
    cutOff.sending.write(randomBytes(600_000));
    await until(
      'it has begun',
      () => count(relay, 'upload'),
      (uploads) => uploads === 2,
    );
    cutOff.sending.destroy();
    await until(
      'it is given up',
      () => count(relay, 'upload'),
      (uploads) => uploads === 1,
    );
    const fresh = await wilco.upload(randomFile(21));

    await relay.restart(async () => {
      await sql(
        relay,
        `update upload set body = replace(body, '"until":', '"until":-') where body like '%"size":20,%'`,
      );
      await sql(relay, 'update file set check_at = 0 where check_at is not null');
    });
    await until(
      'the rest is gone',
      () => count(relay, 'file'),
      (files) => files === 2,
    );
    expect([await count(relay, 'file_chunk'), await count(relay, 'message_file')]).toEqual([3, 1]);
    const readable = await Promise.all([kept, fresh, deleted, orphaned, stale].map((it) => canRead(relay.ada, it)));
    expect(readable).toEqual([true, true, false, false, false]);
  });
});

describe('the routes and the gate', () => {
  const relay = sharedRelay(sqlite);

  test('only readers of a channel where a file is attached can fetch or forward it', async () => {
    const [{ ada }, bo] = [relay, await relay.person('bo')];
    const { id: channel } = await ada.wilco.createChannel('secret', { private: true });
    const data = randomFile();
    const file = await ada.wilco.upload(data);
    expect([await canRead(ada, file), await canRead(bo, file)]).toEqual([true, false]);
    const { id } = await ada.wilco.send(channel, 'plans', { files: [file] });
    expect((await ada.wilco.call('messages.get', { id })).files).toEqual([file]);
    expect(await canRead(bo, file)).toBe(false);
    await expect(bo.wilco.send('general', 'mine', { files: [file] })).rejects.toThrow('is not stored here');

    await ada.wilco.publish(templates.addToChannel(channel, bo.pubkey));
    expect(await canRead(bo, file)).toBe(true);
    await ada.wilco.publish(templates.removeFromChannel(channel, bo.pubkey));
    expect(await canRead(bo, file)).toBe(false);

    const passedOn = await ada.wilco.send('general', 'for all', { files: [file] });
    expect(await canRead(bo, file)).toBe(true);
    await ada.wilco.delete(passedOn.id);
    expect([await canRead(ada, file), await canRead(bo, file)]).toEqual([true, false]);
    expect((await fetch(file.url)).status).toBe(401);
    await expect(relay.actor('nobody').wilco.upload(data)).rejects.toThrow('not a relay member');
  });

  test('an edit keeps the files, and a search finds them by name', async () => {
    const { wilco } = relay.ada;
    const file = await wilco.upload(new File([], 'quarterly.csv'));
    const { id } = await wilco.send('general', 'here', { files: [file] });
    await wilco.edit(id, 'there');
    expect(await wilco.call('search', { text: 'quarterly' })).toMatchObject([{ id, text: 'there', files: [file] }]);
    expect((await wilco.download(file)).size).toBe(0);
  });

  test.each([
    ['a page', Buffer.from('<script>alert(1)</script>'), 'text/html', 'application/octet-stream'],
    ['an SVG', Buffer.from('<svg onload="alert(1)"/>'), 'image/svg+xml', 'application/octet-stream'],
    ['an image', png(4, 3), 'text/html', 'image/png'],
  ])('a Blossom client stores %s, which is never served as a page', async (_, body, type, served) => {
    const headers = { ...blossom(relay.ada, 'upload', [['x', hashOf(body)]]), 'content-type': type };
    const stored = await (await fetch(`${relay.url}/media/upload`, { method: 'PUT', body, headers })).json();
    expect(stored).toMatchObject({ sha256: hashOf(body), size: body.length, uploaded: expect.any(Number) });
    expect(stored.dim).toBe(served === 'image/png' ? '4x3' : undefined);
    for (const method of ['GET', 'HEAD']) {
      const asBrowser = { ...blossom(relay.ada, 'get', []), accept: 'text/html' };
      const reply = await fetch(`${stored.url}.html`, { method, headers: asBrowser });
      expect(Object.fromEntries(reply.headers)).toMatchObject({
        'content-type': served,
        'content-length': String(body.length),
        'content-disposition': 'attachment',
        'content-security-policy': "default-src 'none'; sandbox",
        'x-content-type-options': 'nosniff',
      });
      expect(Buffer.from(await reply.arrayBuffer())).toEqual(method === 'GET' ? body : Buffer.alloc(0));
    }
  });

  const body = Buffer.from('signed for');
  const x = ['x', hashOf(body)];
  test.each([
    ['the t tag is not upload', 'get', [x], {}],
    ['does not name this file', 'upload', [['x', 'a'.repeat(64)]], {}],
    ['does not name this file', 'upload', [], {}],
    ['missing or past', 'upload', [x], { life: -5 }],
    ['behind the relay', 'upload', [x], { age: 11 * 60_000 }],
    ['no server tag', 'upload', [x, ['server', 'other.example']], {}],
  ])('a wrong signature is refused: %s', async (reason, verb, tags, times) => {
    const headers = blossom(relay.ada, verb, tags, times);
    const reply = await fetch(`${relay.url}/upload`, { method: 'PUT', body, headers });
    expect([reply.status, reply.headers.get('x-reason')]).toEqual([401, expect.stringContaining(reason)]);
    expect(await canRead(relay.ada, { sha256: hashOf(body) })).toBe(false);
  });

  test('limits are enforced: before the body if its length is declared, otherwise at the first extra byte', async () => {
    const { wilco } = relay.ada;
    const bytes = Buffer.alloc(limits.fileBytes + 1);
    await expect(wilco.upload(new File([bytes], 'big.iso'))).rejects.toThrow(
      'big.iso is 25.1 MB, and the limit for a file is 25 MB',
    );
    const declared = beginUpload(relay, bytes, { 'content-length': bytes.length });
    declared.sending.flushHeaders();
    expect(await declared.status).toBe(400);
    declared.sending.destroy();
    const chunked = beginUpload(relay, bytes, { 'transfer-encoding': 'chunked' });
    chunked.sending.end(bytes);
    expect(await chunked.status).toBe(400);

    const file = await wilco.upload(randomFile());
    await expect(wilco.send('general', '', { files: Array(11).fill(file) })).rejects.toThrow('at most 10 files');
    const wrongSize = templates.message('', [['h', relay.general], ...fileTags([{ ...file, size: 1 }])]);
    await expect(wilco.publish(wrongSize)).rejects.toThrow('must say size 20');
  });

  test("a key's oldest unsent upload makes room for its newest", async () => {
    const cy = await relay.person('cy');
    const [oldest, second] = [await cy.wilco.upload(randomFile()), await cy.wilco.upload(randomFile())];
    await Promise.all(Array.from({ length: limits.unattachedFiles - 1 }, () => cy.wilco.upload(randomFile())));
    expect([await canRead(cy, oldest), await canRead(cy, second)]).toEqual([false, true]);
  });
});
