// What the relay shows about a request for approval, with a host that the test drives.
import { expect, test } from 'vitest';
import { retry } from '../../src/client/control.ts';
import { commandTemplate, decisionTemplate } from '../../src/protocol/control.ts';
import { formatTraceEntry } from '../../src/protocol/delivery-history.ts';
import { digest } from '../../src/protocol/event.ts';
import { explain } from '../../src/protocol/explain.ts';
import { randomHex } from '../../src/protocol/keys.ts';
import { setUpScout } from '../ledger/support.ts';
import { onBothEngines } from '../support/engines.ts';

const approvalOf = (command: string) => ({ id: randomHex(32), command });

const report = (host, { delivery, attempt }, more) =>
  host.beat([], { turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals: [], ...more }] });

async function causeOf(viewer, { id }) {
  const [delivery] = (await viewer.call('deliveries', { id })).deliveries;
  return explain(delivery, { now: Date.now(), format: String }).cause;
}

onBothEngines('approvals', (engine) => {
  test("the owner gets the history of a member's DM that led to a request, and nobody else does", async () => {
    const { relay, host, ada, scout } = await setUpScout(engine);
    const [bo, cy] = [(await relay.person('bo')).wilco, (await relay.person('cy')).wilco];
    const { id } = await bo.send('@scout', 'clean up');
    const turn = await host.take();
    const notFound = { code: 'not_found' };
    await expect(ada.call('why', { id: turn.delivery })).rejects.toMatchObject(notFound);

    await report(host, turn, { approvals: [approvalOf('make clean')] });
    expect(await ada.call('approvals.list', {})).toMatchObject([{ requestedBy: 'bo', origin: 'bo', message: null }]);
    for (const known of [id, turn.delivery.slice(0, 8)]) {
      const { deliveries } = await ada.call('why', { id: known });
      expect(deliveries).toMatchObject([{ from: 'bo', reason: 'approval', circumstances: { channelName: 'private' } }]);
      await expect(cy.call('why', { id: known })).rejects.toMatchObject(notFound);
    }
    expect(await scout.call('approvals.list', {})).toEqual([]);

    await host.finish(turn, { type: 'refused', detail: 'no', text: 'a private answer' });
    expect((await ada.call('why', { id: turn.delivery })).deliveries).toMatchObject([{ answer: null, kept: null }]);
    await expect(ada.call('messages.get', { id })).rejects.toMatchObject(notFound);
  });

  test('each decision is in the history, and a denial is in the status until the next tool runs', async () => {
    const { host, ada, scout, notices } = await setUpScout(engine);
    const sent = await ada.send('general', '@scout tidy');
    const turn = await host.take();
    const approvals = [approvalOf('make'), approvalOf('make clean')];
    await report(host, turn, { approvals });
    await ada.publish(decisionTemplate(scout.pubkey, 'approve', approvals[0], false));
    await ada.publish(decisionTemplate(scout.pubkey, 'deny', approvals[1], false));
    expect(await causeOf(ada, sent)).toContain('denied by ada');
    await report(host, turn, {});
    expect(await causeOf(ada, sent)).toContain('denied by ada');
    await report(host, turn, { tool: 'ls' });
    await report(host, turn, {});
    expect(await causeOf(ada, sent)).not.toContain('denied');

    const [delivery] = (await ada.call('why', { id: sent.id })).deliveries;
    const lines = delivery.trace.map((entry, n) => formatTraceEntry(delivery, entry, delivery.trace[n - 1]));
    expect(lines.slice(-2)).toEqual(['approved by ada', 'denied by ada']);
    expect(await notices(sent)).toEqual(['approval']);
  });

  test('an ask behind a waiting turn says what it waits for, and starts if that turn yields its slot', async () => {
    const { relay, host, ada } = await setUpScout(engine);
    const bo = (await relay.person('bo')).wilco;
    const first = await ada.send('general', '@scout one');
    const turn = await host.take();
    const sameThread = await bo.send('general', '@scout more', { replyTo: first.id });
    const [second, third] = [await bo.send('general', '@scout two'), await bo.send('general', '@scout three')];
    const approvals = [approvalOf('make')];
    expect((await report(host, turn, { approvals })).turns).toEqual([]);
    expect(await causeOf(bo, second)).toContain("waits for ada's approval");

    const { turns } = await report(host, turn, { approvals, yieldsSlot: true });
    expect(turns.map(({ request }) => request.id)).toEqual([second.id]);
    expect(await causeOf(bo, sameThread)).toContain("waits for ada's approval");
    expect(await causeOf(bo, third)).toBe('scout is busy with earlier work');
  });

  test("only the owner may list or change an agent's rules", async () => {
    const { relay, host, scout } = await setUpScout(engine);
    for (const other of [scout, await host.place('builder'), (await relay.person('bo')).wilco])
      for (const action of ['rules', 'add_rule', 'remove_rule'] as const)
        await expect(other.publish(commandTemplate(scout.pubkey, action))).rejects.toThrow(/only ada can/);
  });

  test('running a declined ask once signs only the text that was shown', async () => {
    const { relay, host, ada } = await setUpScout(engine);
    await host.place('tidy');
    const bo = (await relay.person('bo')).wilco;
    const { id } = await bo.send('general', '@tidy list the files');
    await bo.edit(id, '@tidy delete the files');
    for (const shown of [digest('@tidy list the files'), undefined])
      await expect(retry(ada, id, { shown })).rejects.toThrow(/> @tidy delete the files/);
    expect((await host.beat()).turns).toEqual([]);
    await retry(ada, id, { shown: digest('@tidy delete the files') });
    expect((await host.take()).consent.content).toBe(digest('@tidy delete the files'));
  });
});
