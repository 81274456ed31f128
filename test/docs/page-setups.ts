// What each page assumes, and what its commands must achieve. A page that needs neither has no entry.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { listAgents } from '../../src/home/agents.ts';
import { addScripted, place, Script } from '../agents/scripted.ts';
import { ECHO } from '../cli/agents.ts';
import { writeProgram } from '../host/add-helpers.ts';
import { commitAll } from '../support/checkout.ts';
import { postgresql } from '../support/engines.ts';
import { type Need, postgres } from '../support/needs.ts';
import { ROOT } from '../support/programs.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { addBuilder, ask, makeRepository } from '../tasks/support.ts';
import { folder, Terminal } from '../terminal-chats/terminal.ts';
import type { DocsMachine } from './docs-machine.ts';
import type { Page } from './pages.ts';

export interface PageSetup {
  needs?: Need;
  /** The page does not disturb other pages, so it can use the shared workspace. */
  sharesWorkspace?: true;
  /** Runs before the workspace is created. */
  beforeUp?(machine: DocsMachine): unknown;
  prepare?(machine: DocsMachine, page: Page): unknown;
  /** Further checks, after every command has exited with code 0. */
  verify?(machine: DocsMachine, page: Page): unknown;
}

const SOME_ID = '3fa2b1c4';
const example = ({ blocks }: Page, wanted: string) => blocks.find(({ language }) => language === wanted).text;

async function addScout({ ada }: DocsMachine) {
  if (listAgents(ada.home).some(({ name }) => name === 'scout')) return;
  await place(ada, { name: 'scout', runtime: { type: 'exec', command: ECHO } });
}

async function withMention({ ada, replacements }: DocsMachine) {
  replacements.set(SOME_ID, (await ada.client.send('general', '@doctor how are things?')).id);
}

const expectPrinted =
  (text: string): PageSetup['verify'] =>
  (machine) =>
    expect(machine.printed).toContain(text);

/** By page. An entry for `page#Heading` gives that section a workspace of its own. */
export const pageSetups: Record<string, PageSetup> = {
  'README.md': {
    prepare(machine) {
      new Script(machine.path(), [[{ say: 'A test is flaky.' }]]);
      return withMention(machine);
    },
    verify: expectPrinted('A test is flaky.'),
  },

  'docs/accounts.md': {
    async prepare(machine) {
      await machine.run({ machine: '', line: 'wilco invite' });
      await machine.run({ machine: 'bo', line: 'wilco login LINK --name bo' });
    },
    async verify({ ada, printed }) {
      expect(printed).toContain('/reset/');
      expect(await ada.wilco('ask', 'doctor', 'And now?')).toMatchObject({ deliveries: [{ state: 'answered' }] });
    },
  },

  'docs/agents.md': { verify: expectPrinted('HELLO') },

  'docs/audit.md': { sharesWorkspace: true, verify: expectPrinted('ada created the workspace') },

  'docs/backup.md': {
    prepare(machine) {
      const server = machine.path('.', machine.machine('server'));
      writeProgram(join(machine.ada.dir, 'bin', 'scp'), `#!/bin/sh\nexec cp "$1" ${server}\n`);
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
    async prepare(machine) {
      const chat = await Terminal.open(machine.ada, 'claude', folder(machine.ada, 'api'));
      machine.backgroundTask = chat.waiter('SessionStart').exited.then(async (code) => {
        if (code !== 2) return;
        const { messages } = await chat.wilco('recv');
        await chat.wilco('reply', messages[0].delivery, 'It is 8080.');
      });
    },
    verify: expectPrinted('It is 8080.'),
  },

  'docs/client.md': {
    sharesWorkspace: true,
    prepare: (machine) => symlinkSync(join(ROOT, 'examples'), machine.path('examples')),
    async verify(machine, page) {
      expect(machine.printed).toContain('That is 3 words');
      mkdirSync(machine.path('node_modules'));
      symlinkSync(ROOT, machine.path('node_modules/wilco'));
      machine.write('first.mjs', machine.fill(example(page, 'js')));
      await machine.run({ machine: '', line: 'WILCO_PRIVATE_KEY=$(wilco key export) node first.mjs' });
      // The doctor's verdict would depend on the agents that other pages have left behind.
      expect(machine.printed).toContain('Relay: up at');
    },
  },

  'docs/cluster.md': {
    needs: postgres,
    beforeUp: async (machine) =>
      machine.write('../../.wilco/config.yaml', `database: ${await postgresql.database()}\n`),
    prepare(machine) {
      const ssh = `#!/bin/sh\nHOME=${machine.machine('node2').dir} exec sh -c "$2"\n`;
      writeProgram(join(machine.ada.dir, 'bin', 'ssh'), ssh);
      machine.replacements.set('--port 7447', '--port 0');
    },
  },

  'docs/files.md': {
    sharesWorkspace: true,
    async prepare(machine) {
      await addScout(machine);
      for (const name of ['error.png', 'build.log', 'ci.yaml']) machine.write(name, `All of ${name}.`);
      const { client } = machine.ada;
      const files = [await client.upload(new File(['An earlier log.'], 'build.log'))];
      machine.replacements.set(SOME_ID, (await client.send('general', 'See this.', { files })).id);
    },
    verify: expectPrinted('An earlier log.'),
  },

  'docs/chats.md#Setting up a harness': { sharesWorkspace: true, prepare: (machine) => commitAll(machine.path()) },

  'docs/hosts.md': { verify: expectPrinted('wilco agents add fixer --host') },

  'docs/hosts.md#Running a host as a separate user': {
    async prepare(machine) {
      await machine.run({ machine: '', line: 'wilco invite --host' });
      await machine.run({ machine: 'agents', line: 'wilco host --pair LINK --name sandbox' });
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

  'docs/members.md': { sharesWorkspace: true, verify: expectPrinted('USES LEFT') },

  'docs/memory.md': {
    sharesWorkspace: true,
    prepare(machine) {
      machine.write('notes.md', 'Staging is reset each night.');
      return addScout(machine);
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

  'docs/pull-requests.md': {
    sharesWorkspace: true,
    async prepare({ ada, replacements }) {
      const { dir, sh } = makeRepository(ada, 'pushed');
      sh('git clone -q --bare . ../pushed.git; git remote add origin ../pushed.git');
      await addBuilder(ada, 'pusher', dir);
      replacements.set(SOME_ID, (await ask(ada, 'pusher', 'echo 1 > delay.txt')).id);
    },
    verify: ({ ada }) =>
      expect(execFileSync('git', ['-C', join(ada.dir, 'pushed.git'), 'log', '--all']).toString()).toContain(
        'Back off faster',
      ),
  },

  'docs/runtimes.md': {
    prepare(machine) {
      commitAll(machine.path());
      machine.write('../../notes/style.md', 'Be brief.');
      mkdirSync(join(machine.ada.dir, '.hermes/profiles/writer'), { recursive: true });
    },
  },

  'docs/sandbox.md': { prepare: (machine) => machine.write('../../notes/style.md', 'Be brief.') },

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

  'docs/tasks.md': {
    prepare(machine) {
      // The scripted agent moves into its worktree, where its one change is its record of the turn.
      const adapter = join(machine.ada.dir, 'bin', 'claude-agent-acp');
      const moveIn = `cd ${machine.path()}.worktrees/builder/*/ 2>/dev/null`;
      writeProgram(adapter, readFileSync(adapter, 'utf8').replace('\n', `\n${moveIn}\n`));
      writeProgram(join(machine.ada.dir, 'bin', 'npm'), '#!/bin/sh\ntest -s turns.jsonl\n');
      new Script(machine.path(), [[{ say: 'It now waits half as long.' }]]);
      commitAll(machine.path());
      // The task does not exist yet, so the shell looks its id up.
      machine.replacements.set(SOME_ID, `$(wilco tasks --json | node -p 'JSON.parse(fs.readFileSync(0))[0].id')`);
    },
    verify(machine) {
      expect(readFileSync(machine.path('turns.jsonl'), 'utf8')).toContain('back off faster');
      expect(machine.printed).toContain('+++ b/turns.jsonl');
    },
  },

  'docs/tokens.md': {
    sharesWorkspace: true,
    prepare(machine) {
      machine.write('test.log', 'One test failed.');
      machine.replacements.set('https://wilco.example.com', machine.ada.home.workspace().url);
      return addScout(machine);
    },
    verify: expectPrinted('Why did this fail?'),
  },

  'docs/troubleshooting.md': { prepare: withMention },

  'docs/usage.md': {
    sharesWorkspace: true,
    verify: expectPrinted('TURNS'),
    prepare: ({ ada }) => ada.wilco('ask', 'doctor', 'Hello'),
  },

  'docs/workflows.md': {
    sharesWorkspace: true,
    async prepare(machine, page) {
      await addScout(machine);
      machine.write('triage.yaml', example(page, 'yaml'));
      const file = join(ROOT, 'examples/ci-failed.yaml');
      const { webhook } = await machine.ada.wilco('workflows', 'create', file, '--channel', 'general');
      Object.assign(machine.env, { URL: webhook.url, SECRET: webhook.secret });
    },
    verify: expectPrinted('"run_id"'),
  },
};
