// A workspace with a little of everything that users store, created the way that users create it.
import { randomBytes } from 'node:crypto';
import { run, save } from '../../src/client/workflows.ts';
import type { Home } from '../../src/home/home.ts';
import { commandTemplate } from '../../src/protocol/control.ts';
import { NO_PULL_REQUEST_YET } from '../../src/protocol/pull-requests.ts';
import * as templates from '../../src/protocol/templates.ts';
import { reportSteps } from '../steps/support.ts';
import { runSql } from '../support/database.ts';
import { createManualHost } from '../support/manual-host.ts';
import { startReceiver } from '../support/receiver.ts';
import type { TestRelay } from '../support/relay.ts';
import type { Scope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { addRevision, branchOf } from '../tasks/manual-revisions.ts';
import { tokenOf } from '../tokens/support.ts';

/** Saves this relay's keys and settings in `home`, as if the relay had been started from there. */
export function makeRelayHome(home: Home, { options, ada, url, pubkey }: TestRelay) {
  home.saveKey('relay', options.key);
  home.saveKey('identity', ada.key);
  home.saveWorkspace({ pubkey, url, relay: { port: 0, listen: '127.0.0.1', url: null, owner: options.owner } });
  return home;
}

export const workflow = (name: string, trigger: object, ...steps: object[]) =>
  JSON.stringify({ name, trigger, steps: steps.map((step, index) => ({ id: `step${index}`, ...step })) });

/** Sends one notification to cy, who has no open deliveries and so never gets another. */
async function sendOneNotification(relay: TestRelay, scope?: Scope) {
  const [cy, receiver] = [await relay.person('cy'), await startReceiver(scope)];
  await relay.ada.wilco.call('notifiers.allow', { url: receiver.url });
  await cy.wilco.call('notifiers.add', { kind: 'webhook', url: receiver.url });
  const closed = await cy.wilco.createChannel('closed');
  const step = { action: 'send_message', channel: closed.id, text: 'hello' };
  const failingWorkflow = await save(cy.wilco, 'general', workflow('Doomed', { on: 'webhook' }, step));
  await cy.wilco.publish(templates.editChannel(closed.id, { archived: 'true' }));
  await run(cy.wilco, failingWorkflow);
  await until('cy has been notified', async () => (await cy.wilco.call('notifiers.list', {}))[0]?.sentAt);
}

/** Has the relay find a damaged row, whose copy it keeps. */
async function damageOneRow({ database, errors, ada }: TestRelay) {
  await runSql(database, "insert into file_lease (id, state, body) values ('0', 'held', 'not JSON')");
  await ada.wilco.call('leases.list', {});
  await until('the damage is logged', () => errors.splice(0).length);
}

/** Fills every table. The relay needs a short `retryPause`. */
export async function populateWorkspace(relay: TestRelay, scope?: Scope) {
  const { wilco } = relay.ada;
  await wilco.call('retention.set', { days: { steps: 3650 } });
  const bo = await relay.person('bo');
  const host = await createManualHost(relay);
  const scout = await host.place('scout');
  const fizz = await relay.outsideAgent('fizz');

  // Two chunks, of which the first compresses well.
  const bytes = Buffer.concat([Buffer.alloc(256 * 1024, 7), randomBytes(300)]);
  const files = [await wilco.upload(new File([bytes], 'quarterly.bin'))];
  const first = await wilco.send('general', 'Grüße, 世界 \u0000 😀 at commit 3e4f2a', { files });
  await wilco.upload(new File(['not sent yet'], 'draft.txt'));
  await bo.wilco.send('general', '@ada a reply', { replyTo: first.id });
  await bo.wilco.publish(templates.reaction(first.id, '👍'));
  await wilco.edit((await wilco.send('general', 'a walrus')).id, 'a narwhal');
  await wilco.delete((await wilco.send('general', 'a regretted word')).id);
  await wilco.send((await wilco.createChannel('secrets', { private: true })).id, 'in private');
  await wilco.send('@bo', 'between us');
  await wilco.call('unread.mark', { channel: relay.general, upTo: 5 });

  const answered = await wilco.send('general', '@scout what is six times seven?');
  const turn = await host.take();
  await reportSteps(host, turn, [{ title: 'Multiply', input: 'expr 6 \\* 7', output: '42' }]);
  await addRevision(host, turn, '+42');
  await host.answer(turn, 'Forty-two.', undefined, { tokens: 1200, costUsd: 0.042 });
  const pullRequest = {
    ...NO_PULL_REQUEST_YET,
    state: 'open',
    number: 7,
    url: 'https://github.example/a/b/pull/7',
  } as const;
  await host.call('pullRequest', { task: turn.task, branch: branchOf(turn).id, pullRequest });
  await wilco.call('tasks.markSeen', { tasks: [] });
  await wilco.send('general', '@scout !rotate', { replyTo: answered.id });
  await wilco.send('general', '@scout say something forbidden');
  await host.finish(await host.take(), { type: 'refused', detail: 'it is forbidden', text: 'the kept answer' });
  const [declined] = (await bo.wilco.send('general', '@scout me too')).deliveries;
  await wilco.call('needs.dismiss', { delivery: declined.id });
  await fizz.wilco.publish(commandTemplate(scout.pubkey, 'ping'));
  await fizz.wilco.send('general', '@scout one for you');
  await (await tokenOf(relay, relay.ada, ['fizz'])).wilco.send('@fizz', 'from a script');
  await wilco.memory('scout').set('habits', 'runs the tests first');
  await wilco.call('leases.claim', { repo: 'api', paths: ['src/**'] });

  const greeting = { action: 'send_message', text: 'Happy new year' };
  await save(wilco, 'general', workflow('Yearly', { on: 'schedule', cron: '0 0 1 1 *' }, greeting));
  await sendOneNotification(relay, scope);
  await damageOneRow(relay);
  await until('retention has run', async () => (await wilco.call('retention.get', {})).lastRun);
}
