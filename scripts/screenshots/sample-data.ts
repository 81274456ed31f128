// Fills a real workspace with a day of sample work. Only the agents' replies are scripted.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sendCommand } from '../../src/client/control.ts';
import type { Delivery, Wilco } from '../../src/client/index.ts';
import * as workflows from '../../src/client/workflows.ts';
import { pairHost } from '../../src/host/link/pair.ts';
import { editChannel, reaction } from '../../src/protocol/templates.ts';
import { addScripted } from '../../test/agents/scripted.ts';
import { scriptedPath } from '../../test/host/add-helpers.ts';
import type { Machine } from '../../test/support/machine.ts';
import { png } from '../../test/support/png.ts';
import { ROOT } from '../../test/support/programs.ts';
import { startReceiver } from '../../test/support/receiver.ts';
import type { Scope } from '../../test/support/scope.ts';
import { untilDelivery, type Workspace } from '../../test/support/workspace.ts';
import { folder, Terminal } from '../../test/terminal-chats/terminal.ts';

/** The ids that the views need. */
export type SampleIds = Record<
  'general' | 'release' | 'room' | 'thread' | 'chain' | 'held' | 'withFiles' | 'workflow',
  string
>;

const DIAGNOSIS = `\`retry.test.ts\` races the clock: the timer starts **before** the lease is taken.

\`\`\`ts
const lease = await claim(id); // can take 200 ms
const timer = setTimeout(() => expire(lease), 150);
\`\`\``;

const TIMINGS = `Yes. On a copy of production:

| step | takes |
| --- | --: |
| backup | 2 min |
| migrate | 40 s |

> Writes wait for those 40 s.`;

/** Pairs and starts a host that offers two runtimes. Without `name`, the host would use this machine's name. */
export async function startHost(machine: Machine, name: string): Promise<void> {
  await pairHost(machine.home, (await machine.client.call('links.pair', {})).url, name);
  await machine.host.start({ PATH: scriptedPath(machine, 'goose', 'hermes') });
}

async function addAgents(ada: Machine, bo: Machine): Promise<void> {
  const open = { respondTo: 'anyone' as const };
  const suite = [
    { startTool: 'npm test' },
    { say: 'Moved the timer. Unit tests pass; now the slow ones.' },
    { wait: 'never' },
  ];
  await addScripted(ada, 'scout', [[{ tool: 'git log' }, { cost: 0.42 }, { say: DIAGNOSIS }], suite], {
    ...open,
    sandbox: true,
  });
  await addScripted(ada, 'lead', [[{ say: '@builder bump the version.' }], [{ say: '2.0.0-rc.1 is tagged.' }]]);
  await addScripted(ada, 'builder', [[{ say: '@tester smoke-test the build.' }], [{ say: 'Built and tested.' }]]);
  await addScripted(ada, 'tester', [[{ tool: 'npm run smoke' }, { say: 'All 48 smoke tests pass.' }]]);
  await addScripted(ada, 'tidy', [[{ ask: { command: 'git push origin --delete release/1.8 release/1.9' } }]]);
  await sendCommand(ada.client, (await addScripted(ada, 'fizz', [[{ say: 'Done.' }]], open)).pubkey, 'stop');
  await addScripted(bo, 'scribe', [[{ say: 'Done.' }]], open);
}

async function ask(who: Wilco, channel: string, text: string, outcome: Partial<Delivery>): Promise<string> {
  const { id } = await who.send(channel, text);
  await untilDelivery(who, id, outcome);
  return id;
}

async function joinChats(ada: Machine, scope: Scope): Promise<string> {
  const cwd = folder(ada, 'api');
  const claude = await Terminal.open(ada, 'claude', cwd, {}, scope);
  const codex = await Terminal.open(ada, 'codex', cwd, {}, scope);
  await claude.fire('UserPromptSubmit');
  await claude.wilco(
    'send',
    'repo:api',
    'I am renaming `user_id` to `account_id` in `src/billing/`. Keep out for now.',
  );
  await codex.wilco('send', 'repo:api', '@api-claude does that change `/invoices`? I am writing its client.');
  return (await ada.client.channel('repo:api')).id;
}

async function addWorkflowsAndNotifier(ada: Wilco, scope: Scope): Promise<string> {
  const example = (name: string): string => readFileSync(join(ROOT, `examples/${name}.yaml`), 'utf8');
  await workflows.save(ada, 'general', example('morning-summary'));
  const { url } = await startReceiver(scope);
  await ada.call('notifiers.add', { kind: 'ntfy', url: `${url}/wilco`, allowPrivate: true });
  return (await workflows.save(ada, 'release', example('ci-failed'))).id;
}

/** ada's host must be running. */
export async function createSampleData(workspace: Workspace, scope: Scope): Promise<SampleIds> {
  const boMachine = await workspace.addPerson('bo');
  const [ada, bo, cy] = [workspace.ada.client, boMachine.client, (await workspace.addPerson('cy')).client];
  await pairHost(boMachine.home, (await bo.call('links.pair', {})).url, 'bo-desktop');
  await addAgents(workspace.ada, boMachine);
  const deploys = await workspace.addOutsideAgent('deploys');

  const pubkeyOf = async (name: string): Promise<string> => (await ada.call('members.get', { name })).pubkey;
  const members = await Promise.all(
    ['bo', 'cy', 'lead', 'builder', 'tester', 'tidy', 'scout', 'deploys'].map(pubkeyOf),
  );
  const { id: general } = await ada.channel('general');
  const { id: release } = await ada.createChannel('release', { members });
  await ada.createChannel('design', { members: [cy.pubkey] });
  await ada.createChannel('incidents', { members: [bo.pubkey], private: true });
  await ada.publish(editChannel(general, { topic: 'The team and its agents' }));
  await ada.publish(editChannel(release, { topic: '2.0 ships on Thursday' }));

  const { id: thread } = await cy.send(general, 'The release branch is cut. Please read the notes before noon.');
  for (const who of [ada, bo]) await who.publish(reaction(thread, '👍'));
  await bo.publish(reaction(thread, '🎉'));
  await bo.send(general, 'Should the migration go in them?', { replyTo: thread });
  await cy.send(general, TIMINGS, { replyTo: thread });
  await ask(bo, general, '@scout why is CI red on main?', { state: 'answered' });
  await ask(ada, general, '@scout fix it, and run the whole suite.', { state: 'working' });
  const held = await ask(bo, general, '@fizz add that to the changelog.', { state: 'held' });

  const chain = await ask(ada, release, '@lead cut the release candidate.', { state: 'answered' });
  await ask(ada, release, '@tidy delete the old release branches.', { reason: 'approval' });
  await ask(bo, release, '@builder can you rebuild the docs site too?', { state: 'declined' });
  await deploys.client.send(release, '@ada staging is green. Which region goes first?', { question: true });

  const files = [new File([png(480, 240)], 'banner.png'), new File([TIMINGS], 'release-notes.md')];
  const attached = await Promise.all(files.map((file) => cy.upload(file)));
  const { id: withFiles } = await cy.send('design', 'The banner and the notes, for review.', { files: attached });
  await ada.memory('scout').set('core', 'Run the unit tests before the slow ones. Never push to main.');
  await bo.send('incidents', '@ada the disk on the CI runner is at 91%.');
  await ada.send('@bo', 'Do you have ten minutes for the migration plan?');
  await bo.send('@ada', 'Yes, after lunch. I will bring the timings.');
  await ask(ada, '@scribe', 'Draft the announcement for 2.0.', { state: 'held' });

  return {
    general,
    release,
    thread,
    chain,
    held,
    withFiles,
    room: await joinChats(workspace.ada, scope),
    workflow: await addWorkflowsAndNotifier(ada, scope),
  };
}
