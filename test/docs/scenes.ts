// What each page takes for granted, and what its commands must bring about. A page that needs neither has no entry.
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
  /** It disturbs no other page, so it can do without a workspace of its own. */
  shares?: true;
  /** Before the workspace is made. */
  first?(stage: Stage): unknown;
  given?(stage: Stage, page: Page): unknown;
  /** Beyond every command's exit code of 0. */
  outcome?(stage: Stage, page: Page): unknown;
}

const SOME_ID = '3fa2b1c4';
const example = ({ blocks }: Page, wanted: string) => blocks.find(({ language }) => language === wanted).text;

async function addScout({ ada }: Stage) {
  if (listAgents(ada.home).some(({ name }) => name === 'scout')) return;
  await place(ada, { name: 'scout', runtime: { type: 'exec', command: ECHO } });
}

async function withMention({ ada, words }: Stage) {
  words.set(SOME_ID, (await ada.client.send('general', '@doctor how are things?')).id);
}

const printed =
  (text: string): Scene['outcome'] =>
  (stage) =>
    expect(stage.printed).toContain(text);

/** By page. An entry for `page#Heading` gives that section a workspace of its own. */
export const scenes: Record<string, Scene> = {
  'README.md': {
    given(stage) {
      new Script(stage.path(), [[{ say: 'A test is flaky.' }]]);
      return withMention(stage);
    },
    outcome: printed('A test is flaky.'),
  },

  'docs/agents.md': { outcome: printed('HELLO') },

  'docs/backup.md': {
    given(stage) {
      const server = stage.path('.', stage.machine('server'));
      writeProgram(join(stage.ada.env.PATH, 'scp'), `#!/bin/sh\nexec cp "$1" ${server}\n`);
    },
    async outcome({ ada }) {
      expect(await ada.wilco('ask', 'doctor', 'And now?')).toMatchObject({ deliveries: [{ state: 'answered' }] });
      expect((await ada.wilco('status')).relay.pid).toBeNull();
    },
  },

  'docs/backup.md#From SQLite to PostgreSQL': {
    needs: postgres,
    given: async ({ words }) => words.set('postgres://wilco@localhost/wilco', await postgresql.database()),
    async outcome({ ada }) {
      expect(await ada.wilco('ask', 'doctor', 'And now?')).toMatchObject({ deliveries: [{ state: 'answered' }] });
      expect(existsSync(ada.home.path('wilco.db'))).toBe(false);
    },
  },

  'docs/chats.md': {
    shares: true,
    async given(stage) {
      const chat = await Terminal.open(stage.ada, 'claude', folder(stage.ada, 'api'));
      stage.meanwhile = chat.waiter('SessionStart').exited.then(async (code) => {
        if (code !== 2) return;
        const { messages } = await chat.wilco('recv');
        await chat.wilco('reply', messages[0].delivery, 'It is 8080.');
      });
    },
    outcome: printed('It is 8080.'),
  },

  'docs/client.md': {
    shares: true,
    given: (stage) => symlinkSync(join(ROOT, 'examples'), stage.path('examples')),
    async outcome(stage, page) {
      expect(stage.printed).toContain('That is 3 words');
      mkdirSync(stage.path('node_modules'));
      symlinkSync(ROOT, stage.path('node_modules/wilco'));
      stage.write('first.mjs', stage.fill(example(page, 'js')));
      await stage.run({ machine: '', line: 'WILCO_PRIVATE_KEY=$(wilco key export) node first.mjs' });
      // The doctor's verdict would depend on the agents that other pages have left behind.
      expect(stage.printed).toContain('Relay: up at');
    },
  },

  'docs/cluster.md': {
    needs: postgres,
    first: async (stage) => stage.write('../../.wilco/config.yaml', `database: ${await postgresql.database()}\n`),
    given(stage) {
      const ssh = `#!/bin/sh\nHOME=${stage.machine('node2').dir} exec sh -c "$2"\n`;
      writeProgram(join(stage.ada.env.PATH, 'ssh'), ssh);
      stage.words.set('--port 7447', '--port 0');
    },
  },

  'docs/files.md': {
    shares: true,
    async given(stage) {
      await addScout(stage);
      for (const name of ['error.png', 'build.log', 'ci.yaml']) stage.write(name, `All of ${name}.`);
      const { client } = stage.ada;
      const files = [await client.upload(new File(['An earlier log.'], 'build.log'))];
      stage.words.set(SOME_ID, (await client.send('general', 'See this.', { files })).id);
    },
    outcome: printed('An earlier log.'),
  },

  'docs/chats.md#Setting up a harness': { shares: true, given: (stage) => commitAll(stage.path()) },

  'docs/hosts.md': { outcome: printed('wilco agents add fixer --host') },

  'docs/hosts.md#Running a host as a separate user': {
    async given(stage) {
      await stage.run({ machine: '', line: 'wilco invite --host' });
      await stage.run({ machine: 'agents', line: 'wilco host --pair LINK --name sandbox' });
    },
  },

  'docs/huddles.md': { shares: true },

  'docs/install.md': {
    given: ({ ada }) => mkdirSync(join(ada.dir, '.config/fish/completions'), { recursive: true }),
    outcome({ ada }) {
      expect(readFileSync(join(ada.dir, '.bashrc'), 'utf8')).toContain('complete');
      expect(existsSync(ada.home.dir)).toBe(false);
    },
  },

  'docs/leases.md': { shares: true },

  'docs/memory.md': {
    shares: true,
    given(stage) {
      stage.write('notes.md', 'Staging is reset each night.');
      return addScout(stage);
    },
    outcome: printed('Staging is reset each night.'),
  },

  'docs/notifiers.md': {
    async given({ ada, words }) {
      const [ntfy, own] = [await startReceiver(), await startReceiver()];
      await ada.wilco('notify', 'allow', ntfy.url);
      words.set('https://ntfy.sh', ntfy.url).set('http://ntfy.lan:8080', own.url);
    },
  },

  'docs/runtimes.md': {
    given(stage) {
      commitAll(stage.path());
      stage.write('../../notes/style.md', 'Be brief.');
      mkdirSync(join(stage.ada.dir, '.hermes/profiles/writer'), { recursive: true });
    },
  },

  'docs/supervision.md': {
    shares: true,
    async given({ ada, words }) {
      for (const name of ['tester', 'builder']) await addScripted(ada, name, [[{ ask: { command: 'npm test' } }]]);
      await ada.client.send('general', '@tester @builder run the tests');
      const waiting = () => ada.client.call('approvals.list', {});
      const [first, second] = await until('both wait for approval', waiting, ({ length }) => length === 2);
      words.set(SOME_ID, first.id).set('9c01d7e2', second.id);
    },
  },

  'docs/troubleshooting.md': { given: withMention },

  'docs/workflows.md': {
    shares: true,
    async given(stage, page) {
      await addScout(stage);
      stage.write('triage.yaml', example(page, 'yaml'));
      const file = join(ROOT, 'examples/ci-failed.yaml');
      const { webhook } = await stage.ada.wilco('workflows', 'create', file, '--channel', 'general');
      Object.assign(stage.env, { URL: webhook.url, SECRET: webhook.secret });
    },
    outcome: printed('"run_id"'),
  },
};
