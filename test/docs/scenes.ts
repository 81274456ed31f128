// What each page assumes, and what its commands must achieve. A page that needs neither has no entry.
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { listAgents } from '../../src/home/agents.ts';
import { addScripted, place, Script } from '../agents/scripted.ts';
import { ECHO } from '../cli/agents.ts';
import { writeProgram } from '../host/adding.ts';
import { commitAll } from '../support/checkout.ts';
import { postgresql } from '../support/engines.ts';
import { type Need, postgres } from '../support/needs.ts';
import { ROOT } from '../support/programs.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { folder, Terminal } from '../terminal-chats/terminal.ts';
import type { Page } from './pages.ts';
import type { Stage } from './stage.ts';

export interface Scene {
  needs?: Need;
  /** The page does not disturb other pages, so it can use the shared workspace. */
  sharesWorkspace?: true;
  /** Runs before the workspace is created. */
  beforeUp?(sandbox: Stage): unknown;
  prepare?(sandbox: Stage, page: Page): unknown;
  /** Further checks, after every command has exited with code 0. */
  verify?(sandbox: Stage, page: Page): unknown;
}

const SOME_ID = '3fa2b1c4';
const example = ({ blocks }: Page, wanted: string) => blocks.find(({ language }) => language === wanted).text;

async function addScout({ ada }: Stage) {
  if (listAgents(ada.home).some(({ name }) => name === 'scout')) return;
  await place(ada, { name: 'scout', runtime: { type: 'exec', command: ECHO } });
}

async function withMention({ ada, replacements }: Stage) {
  replacements.set(SOME_ID, (await ada.client.send('general', '@doctor how are things?')).id);
}

const expectPrinted =
  (text: string): Scene['verify'] =>
  (sandbox) =>
    expect(sandbox.printed).toContain(text);

/** By page. An entry for `page#Heading` gives that section a workspace of its own. */
export const scenes: Record<string, Scene> = {
  'README.md': {
    prepare(sandbox) {
      new Script(sandbox.path(), [[{ say: 'A test is flaky.' }]]);
      return withMention(sandbox);
    },
    verify: expectPrinted('A test is flaky.'),
  },

  'docs/agents.md': { verify: expectPrinted('HELLO') },

  'docs/backup.md': {
    prepare(sandbox) {
      const server = sandbox.path('.', sandbox.machine('server'));
      writeProgram(join(sandbox.ada.env.PATH, 'scp'), `#!/bin/sh\nexec cp "$1" ${server}\n`);
    },
    async verify({ ada }) {
      expect(await ada.wilco('ask', 'doctor', 'And now?')).toMatchObject({ deliveries: [{ state: 'answered' }] });
      expect((await ada.wilco('status')).relay.pid).toBeNull();
    },
  },

  'docs/backup.md#From SQLite to PostgreSQL': {
    needs: postgres,
    prepare: async ({ replacements }) =>
      replacements.set('postgres://wilco@localhost/wilco', await postgresql.database()),
    async verify({ ada }) {
      expect(await ada.wilco('ask', 'doctor', 'And now?')).toMatchObject({ deliveries: [{ state: 'answered' }] });
      expect(existsSync(ada.home.path('wilco.db'))).toBe(false);
    },
  },

  'docs/chats.md': {
    sharesWorkspace: true,
    async prepare(sandbox) {
      const chat = await Terminal.open(sandbox.ada, 'claude', folder(sandbox.ada, 'api'));
      sandbox.backgroundTask = chat.waiter('SessionStart').exited.then(async (code) => {
        if (code !== 2) return;
        const { messages } = await chat.wilco('recv');
        await chat.wilco('reply', messages[0].delivery, 'It is 8080.');
      });
    },
    verify: expectPrinted('It is 8080.'),
  },

  'docs/client.md': {
    sharesWorkspace: true,
    prepare: (sandbox) => symlinkSync(join(ROOT, 'examples'), sandbox.path('examples')),
    async verify(sandbox, page) {
      expect(sandbox.printed).toContain('That is 3 words');
      mkdirSync(sandbox.path('node_modules'));
      symlinkSync(ROOT, sandbox.path('node_modules/wilco'));
      sandbox.write('first.mjs', sandbox.fill(example(page, 'js')));
      await sandbox.run({ machine: '', line: 'WILCO_PRIVATE_KEY=$(wilco key export) node first.mjs' });
      // The doctor's verdict would depend on the agents that other pages have left behind.
      expect(sandbox.printed).toContain('Relay: up at');
    },
  },

  'docs/cluster.md': {
    needs: postgres,
    beforeUp: async (sandbox) =>
      sandbox.write('../../.wilco/config.yaml', `database: ${await postgresql.database()}\n`),
    prepare(sandbox) {
      const ssh = `#!/bin/sh\nHOME=${sandbox.machine('node2').dir} exec sh -c "$2"\n`;
      writeProgram(join(sandbox.ada.env.PATH, 'ssh'), ssh);
      sandbox.replacements.set('--port 7447', '--port 0');
    },
  },

  'docs/files.md': {
    sharesWorkspace: true,
    async prepare(sandbox) {
      await addScout(sandbox);
      for (const name of ['error.png', 'build.log', 'ci.yaml']) sandbox.write(name, `All of ${name}.`);
      const { client } = sandbox.ada;
      const files = [await client.upload(new File(['An earlier log.'], 'build.log'))];
      sandbox.replacements.set(SOME_ID, (await client.send('general', 'See this.', { files })).id);
    },
    verify: expectPrinted('An earlier log.'),
  },

  'docs/chats.md#Setting up a harness': { sharesWorkspace: true, prepare: (sandbox) => commitAll(sandbox.path()) },

  'docs/hosts.md': { verify: expectPrinted('wilco agents add fixer --host') },

  'docs/hosts.md#Running a host as a separate user': {
    async prepare(sandbox) {
      await sandbox.run({ machine: '', line: 'wilco invite --host' });
      await sandbox.run({ machine: 'agents', line: 'wilco host --pair LINK --name sandbox' });
    },
  },

  'docs/huddles.md': { sharesWorkspace: true },

  'docs/install.md': {
    prepare: ({ ada }) => mkdirSync(join(ada.dir, '.config/fish/completions'), { recursive: true }),
    verify({ ada }) {
      expect(readFileSync(join(ada.dir, '.bashrc'), 'utf8')).toContain('complete');
      expect(existsSync(ada.home.dir)).toBe(false);
    },
  },

  'docs/leases.md': { sharesWorkspace: true },

  'docs/memory.md': {
    sharesWorkspace: true,
    prepare(sandbox) {
      sandbox.write('notes.md', 'Staging is reset each night.');
      return addScout(sandbox);
    },
    verify: expectPrinted('Staging is reset each night.'),
  },

  'docs/notifiers.md': {
    async prepare({ ada, replacements }) {
      const [ntfy, own] = [await startReceiver(), await startReceiver()];
      await ada.wilco('notify', 'allow', ntfy.url);
      replacements.set('https://ntfy.sh', ntfy.url).set('http://ntfy.lan:8080', own.url);
    },
  },

  'docs/runtimes.md': {
    prepare(sandbox) {
      commitAll(sandbox.path());
      sandbox.write('../../notes/style.md', 'Be brief.');
      mkdirSync(join(sandbox.ada.dir, '.hermes/profiles/writer'), { recursive: true });
    },
  },

  'docs/supervision.md': {
    sharesWorkspace: true,
    async prepare({ ada, replacements }) {
      for (const name of ['tester', 'builder']) await addScripted(ada, name, [[{ ask: { command: 'npm test' } }]]);
      await ada.client.send('general', '@tester @builder run the tests');
      const waiting = () => ada.client.call('approvals.list', {});
      const [first, second] = await until('both wait for approval', waiting, ({ length }) => length === 2);
      replacements.set(SOME_ID, first.id).set('9c01d7e2', second.id);
    },
  },

  'docs/troubleshooting.md': { prepare: withMention },

  'docs/workflows.md': {
    sharesWorkspace: true,
    async prepare(sandbox, page) {
      await addScout(sandbox);
      sandbox.write('triage.yaml', example(page, 'yaml'));
      const file = join(ROOT, 'examples/ci-failed.yaml');
      const { webhook } = await sandbox.ada.wilco('workflows', 'create', file, '--channel', 'general');
      Object.assign(sandbox.env, { URL: webhook.url, SECRET: webhook.secret });
    },
    verify: expectPrinted('"run_id"'),
  },
};
