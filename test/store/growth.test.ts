// A long log stays fast because each frequent read uses a narrow index, and results are limited in size.
import Database from 'better-sqlite3';
import { DefaultQueryExecutor } from 'kysely';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Transport } from '../../src/client/transport.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { limits } from '../../src/protocol/limits.ts';
import { runSql } from '../support/database.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost, type ManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { postponeCopies } from '../support/repeats.ts';
import { sharedRelay } from '../support/wire.ts';

/** A whole table, or all of one kind or with one tag. */
const BROAD = /SCAN (event|event_tag|delivery)\b|\((kind|term)=\?\)/;

// PostgreSQL's plans follow its statistics, so `npm run bench -- scale` has to show those.
describe("SQLite's plans", () => {
  const relay = sharedRelay(sqlite);
  let host: ManualHost;
  let id: string;
  beforeAll(async () => {
    host = await createManualHost(relay);
    await host.place('scout');
    ({ id } = await relay.ada.wilco.send('general', '@scout why is CI red?'));
    await host.answer(await host.take(), 'A flaky test.');
  });

  /** The plan of each statement that reads the log or the ledger, or that matches `reads`, while `work` runs. */
  async function plansOf(work, reads = /from "(event|delivery)"/) {
    postponeCopies();
    const spy = vi.spyOn(DefaultQueryExecutor.prototype, 'executeQuery');
    const database = new Database(relay.database, { readonly: true });
    onTestFinished(() => {
      spy.mockRestore();
      database.close();
    });
    await work();
    const queries = spy.mock.calls.map(([query]) => query).filter(({ sql }) => reads.test(sql));
    return queries.map(({ sql, parameters }) => {
      const steps = database.prepare<unknown[], { detail: string }>(`explain query plan ${sql}`).all(parameters);
      return steps.map(({ detail }) => detail).join('; ');
    });
  }
  const query = (filter) => new Transport({ url: relay.url, key: relay.ada.key }).post('/query', () => [filter]);

  test('are narrow for all that the web app, a command and a host ask often', async () => {
    const { wilco } = relay.ada;
    const channel = relay.general;
    const plans = await plansOf(async () => {
      for (const name of ['inbox', 'sent', 'needs', 'unread.list', 'agents.list', 'deliveries.stuck'] as const)
        await wilco.call(name, {});
      for (const place of [{ channel }, { channel, thread: id }]) {
        await wilco.call('posts.list', place);
        await wilco.call('posts.changes', { ...place, afterSeq: 1 });
        await wilco.call('messages.list', place);
      }
      await wilco.call('why', { id: id.slice(0, 8) });
      await wilco.send(channel, '@scout and now?', { replyTo: id });
      await host.answer(await host.take(), 'Green.');
    });
    expect(plans.length).toBeGreaterThan(30);
    expect(plans.filter((plan) => BROAD.test(plan))).toEqual([]);
    // Only the list of closed deliveries may scan all of a sender's deliveries, because it soon reaches its limit.
    expect(plans.filter((plan) => plan.includes('(sender=?)'))).toHaveLength(1);
  });

  test('filter and order the finished tasks from an index alone', async () => {
    const list = () => relay.ada.wilco.call('tasks.finished', { agent: 'scout', by: 'ada', states: ['done'] });
    const [plan] = await plansOf(list, /from "task"/);
    expect(plan).toMatch(/^SEARCH task USING COVERING INDEX/);
    expect(plan).not.toContain('TEMP B-TREE');
  });

  test.each([
    ['a wait that resumes', () => ({ kinds: [Kind.receipt], '#c': [id], after_seq: 1 }), /term=\? AND seq>\?/],
    ['an agent that resumes', () => ({ kinds: [9], '#p': [relay.ada.pubkey], after_seq: 1 }), /term=\? AND seq>\?/],
    ['all messages since', () => ({ kinds: [9], after_seq: 1 }), /PRIMARY KEY \(rowid>\?/],
    ["a message's replies", () => ({ kinds: [9], '#e': [id] }), /term=\? AND seq>\?/],
    ["a channel's newest", () => ({ kinds: [9], '#h': [relay.general] }), /event_by_channel_created_at/],
    [
      'a search in a channel',
      () => ({ kinds: [9], '#h': [relay.general], search: 'red' }),
      /newest; SCAN event_search/,
    ],
  ])('start from the right index for %s', async (_, filter, beginning) => {
    const plans = await plansOf(() => query(filter()));
    expect(plans).toContainEqual(expect.stringMatching(beginning));
    expect(plans.filter((plan) => BROAD.test(plan))).toEqual([]);
  });
});

test('a short mention and its answer store under 7,000 bytes, besides the free space in pages', async () => {
  const relay = await relayOn(sqlite);
  const host = await createManualHost(relay);
  await host.place('scout');
  async function bytesAfterMention() {
    await relay.ada.wilco.send('general', '@scout how is the build?');
    await host.answer(await host.take(), 'Green.');
    // An agent's history stops growing at 100 answers.
    const sum = "select sum(pgsize - unused) as bytes from dbstat where name <> 'history'";
    return (await runSql(relay.database, sum))[0].bytes;
  }
  const before = await bytesAfterMention();
  expect((await bytesAfterMention()) - before).toBeLessThan(7000);
});

onBothEngines('limits', (engine) => {
  const relay = sharedRelay(engine);

  function lower(limit: keyof typeof limits, to: number) {
    const spy = vi.spyOn(limits as Record<string, number>, limit, 'get').mockReturnValue(to);
    onTestFinished(() => spy.mockRestore());
  }
  const textsOf = (messages) => messages.map(({ text }) => text);

  test('a search ranks the newest matches that its reader can see', async () => {
    const { wilco } = relay.ada;
    for (const text of ['zebra', 'a zebra crossing', 'one zebra among a great many other words'])
      await wilco.send('general', text);
    const bo = (await relay.person('bo')).wilco;
    await bo.send((await bo.createChannel('hidden', { private: true })).id, 'zebra');
    lower('rankedMatches', 2);
    expect(textsOf(await wilco.call('search', { text: 'zebra' }))).toEqual([
      'a zebra crossing',
      'one zebra among a great many other words',
    ]);
  });

  test('a list of messages ends at a size limit, edits included, and the next page continues from there', async () => {
    const { wilco } = relay.ada;
    const { id: channel } = await wilco.createChannel('long');
    const [first, second, third] = ['a', 'b', 'c'].map((letter) => letter.repeat(10_000));
    await wilco.send(channel, first);
    await wilco.edit((await wilco.send(channel, 'short')).id, second);
    await wilco.send(channel, third);
    lower('historyBytes', 25_000);
    const page = await wilco.call('messages.list', { channel });
    expect([textsOf(page.messages), page.more]).toEqual([[second, third], true]);
    const rest = await wilco.call('messages.list', { channel, beforeSeq: page.messages[0].seq });
    expect([textsOf(rest.messages), rest.more]).toEqual([[first], false]);
  });
});
