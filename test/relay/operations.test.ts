import { expect, test } from 'vitest';
import { run } from '../../src/client/workflows.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { commandTemplate } from '../../src/protocol/control.ts';
import { signHostKeyChange } from '../../src/protocol/host-key-change.ts';
import { signChange } from '../../src/protocol/key-history.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { operations, publicOperations } from '../../src/protocol/operations/index.ts';
import { planQuestion } from '../../src/protocol/questions.ts';
import * as templates from '../../src/protocol/templates.ts';
import { startHuddle } from '../huddles/support.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { startReceiver } from '../support/receiver.ts';
import { post, say, sharedRelay } from '../support/wire.ts';
import { addRevision, branchOf, commitOf } from '../tasks/manual-revisions.ts';
import { signGrant } from '../tokens/support.ts';
import { create } from '../workflows/support.ts';

onBothEngines('the table of operations', (engine) => {
  const relay = sharedRelay(engine, { timers: { budget: 1 } });

  test('each operation returns exactly what its schema says', async () => {
    const { ada, general: channel } = relay;
    const called = new Set();
    async function call(name, input = {}, { wilco } = ada) {
      const output = await wilco.call(name, input);
      expect(output, name).toEqual(operations[name].output.parse(output));
      called.add(name);
      return output;
    }

    const bo = relay.actor('bo');
    await call('links.claim', { code: parseLink((await call('links.invite')).url).code, name: 'bo' }, bo);
    await call('links.claim', { code: parseLink((await call('links.pair')).url).code }, relay.actor('host'));
    await call(
      'links.claim',
      { code: parseLink((await call('links.signIn', { sealed: 'x' })).url).code },
      relay.actor('tab'),
    );
    await call('invites.revoke', await call('links.invite'));
    await call('invites.list');
    const [kim, recovery] = [await relay.person('kim'), relay.actor('recovery')];
    const { history } = await call('keys.get', {}, kim);
    const change = signChange(history, { type: 'addRecovery', by: kim.key, key: recovery.key, at: Date.now() });
    await call('keys.change', { change, sealedKeys: [] }, recovery);
    await call('keys.remainingAccess');
    await call('resets.preview', { name: 'kim' });
    const reset = { code: parseLink((await call('resets.create', { name: 'kim' })).url).code };
    for (const name of ['resets.check', 'resets.claim']) await call(name, reset, relay.actor('kim'));
    await call('members.belongings', { name: 'bo' });
    await call('links.check', { code: parseLink((await call('links.invite')).url).code, type: 'invite' });
    const { key } = relay.actor('fizz');
    await call('agents.add', { profile: key.sign(templates.profile('fizz', attest(ada.key, key.pubkey)), Date.now()) });
    await call('tokens.create', signGrant(ada, relay.actor('ci').key, { agents: [key.pubkey] }));
    await call('tokens.list');
    await call('tokens.revoke', { name: 'ci' });

    const text = '@fizz @bo @nobody hello';
    const { tags } = await call('draft', { channel, text });
    const { id } = await call('publish', { event: ada.wilco.sign(templates.message(text, tags)) });
    for (const name of ['token', 'me', 'who', 'channels.list', 'agents.list', 'sent']) await call(name);
    for (const name of ['members.get', 'agents.get']) await call(name, { name: 'fizz' });
    for (const name of ['channels.get', 'messages.list']) await call(name, { channel });
    await call('posts.list', { channel });
    await call('posts.changes', { channel, afterSeq: 0 });
    await call('unread.mark', { channel, upTo: 0 });
    await call('unread.list', {}, bo);
    expect(await call('search', { text: 'hello' })).toHaveLength(1);
    expect((await call('inbox', {}, bo)).deliveries).toHaveLength(1);
    await call('seen', { messages: [id] }, bo);
    await call('ack', { id }, bo);
    for (const name of ['messages.get', 'deliveries', 'cancel', 'retry', 'why']) await call(name, { id });

    const eager = await relay.outsideAgent('eager');
    await eager.wilco.publish(say(channel, '@fizz one'));
    await call('resume', await eager.wilco.publish(say(channel, '@fizz two')));
    await call('commands.get', await ada.wilco.publish(commandTemplate(key.pubkey, 'stop')));

    const host = await createManualHost(relay);
    await host.place('careful');
    await ada.wilco.send(channel, '@careful tidy up');
    const turn = await host.take();
    const { delivery, attempt, task } = turn;
    await addRevision(host, turn, '+tidy', { hasCheck: true });
    for (const name of ['list', 'overview', 'finished', 'get', 'diff']) await call(`tasks.${name}`, { id: task });
    await call('tasks.markSeen', { tasks: [] });
    await call('tasks.patch', { task, revision: commitOf('+tidy'), offset: 0, length: 5 });
    await call('tasks.check', { branch: branchOf(turn).id });
    await call('tasks.decisions', { id: task });
    await call('tasks.landedAs', { commit: 'abcd' });
    const request = { id: 'a'.repeat(64), command: 'make clean' };
    const questions = [{ id: 'b'.repeat(64), question: planQuestion('Tidy up') }];
    await host.beat([], { turns: [{ delivery, attempt, quietMs: 0, tool: null, approvals: [request], questions }] });
    expect(await call('questions.list')).toHaveLength(1);
    await call('questions.get', { id: questions[0].id });
    expect(await call('approvals.list')).toHaveLength(1);
    await call('approvals.get', request);
    await call('hosts.list');
    await call('usage', { by: 'task' });
    for (const name of ['set', 'dryRun', 'resume', 'get']) await call(`retention.${name}`, { days: { files: 90 } });
    await call('audit.list');
    await call('relay.problems');
    await call('workspace');
    await call('prove', { nonce: request.id });
    await startHuddle(ada, channel);
    expect(await call('huddles.list')).toHaveLength(1);
    const files = { repo: 'api', paths: ['src/**'] };
    for (const name of ['claim', 'list', 'check', 'release']) await call(`leases.${name}`, files);
    const [declined] = (await bo.wilco.send(channel, '@careful me too')).deliveries;
    await call('deliveries.list', { messages: [id, declined.message] });
    await call('tasks.forMessages', { messages: [id] });
    await call('deliveries.chain', { delivery });
    await call('steps.get', { delivery });
    for (const name of ['needs', 'deliveries.stuck', 'agents.history']) await call(name);
    await call('needs.dismiss', { delivery: declined.id });
    const { url } = await startReceiver();
    await call('notifiers.allow', { url });
    await call('notifiers.add', { kind: 'webhook', url });
    await call('notifiers.forOutage', { secret: relay.localSecret }, relay.actor('keeper', relay.options.key));
    for (const name of ['list', 'export', 'test', 'remove']) await call(`notifiers.${name}`, { id: 'webhook' });
    const flow = await create(ada, channel, { on: 'webhook' }, 'hello');
    await run(ada.wilco, flow);
    await call('workflows.draft', { channel, source: flow.source });
    for (const name of ['list', 'get', 'runs']) await call(`workflows.${name}`, { workflow: flow.id });
    for (const name of ['newSecret', 'newSecrets']) await call(`workflows.${name}`, { workflow: flow.id });
    await call('files.get', await ada.wilco.upload(new File(['hello'], 'a.txt')));
    await call('memory.list', { agent: 'fizz' });
    await call('agents.remove', { name: 'fizz' });
    await call('hosts.replaceKey', signHostKeyChange(relay.pubkey, host.key, relay.actor('next').key));
    await call('hosts.remove', { name: 'laptop' });
    expect([...called].sort()).toEqual(Object.keys(operations).sort());
  });

  test('OpenAPI describes each', async () => {
    const { paths } = await (await fetch(`${relay.url}/api/v1/openapi.json`)).json();
    expect(Object.keys(paths)).toEqual(publicOperations().map(([name]) => `/api/v1/${name}`));
    expect(paths['/api/v1/draft'].post.requestBody.content['application/json'].schema.required).toEqual([
      'channel',
      'text',
    ]);
  });

  test.each([
    ['inbx', {}, 404, 'Did you mean inbox?'],
    ['draft', { channel: 'general' }, 400, 'text: '],
    ['channels.get', { channel: 'genral' }, 404, 'Did you mean #general?'],
    ['members.get', { name: 'adda' }, 404, 'Did you mean @ada?'],
    ['why', { id: 'xyz' }, 400, 'is not an id'],
  ])('%s with %j says what is wrong', async (name, input, status, why) => {
    expect(await post(`${relay.url}/api/v1/${name}`, relay.ada, input)).toMatchObject({
      status,
      body: { message: expect.stringContaining(why), retryable: false },
    });
  });

  test('a token works only for its key, and cannot be exchanged for another token', async () => {
    const { token } = await relay.ada.wilco.call('token', {});
    const statusWith = async (name, token) =>
      (await post(`${relay.url}/api/v1/${name}`, relay.ada, {}, { authorization: `Bearer ${token}` })).status;
    const another = token.replace(relay.ada.pubkey, (await relay.person('cy')).pubkey);
    expect([await statusWith('me', token), await statusWith('me', another), await statusWith('token', token)]).toEqual([
      200, 401, 401,
    ]);
  });
});
