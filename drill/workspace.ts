// Starts a drill's processes: the relay or the cluster, and three people's machines with their hosts and agents.
import { execFileSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Machine, TestService } from '../test/support/machine.ts';
import { startBalancer } from '../test/support/nginx.ts';
import { freePort } from '../test/support/ports.ts';
import { installSettableClock } from '../test/support/postgres-clock.ts';
import { type PostgresServer, startPostgres } from '../test/support/postgres-server.ts';
import { findInitdb } from '../test/support/programs.ts';
import { type Scope, scratchDir } from '../test/support/scope.ts';
import { type Agent, BUILDERS, builderOf, CHANNELS, NODES, PEOPLE, type Person, TIMER_ENV } from './config.ts';
import type { Layout } from './fault-kinds.ts';
import { CHECK } from './messages.ts';
import type { FakeModel } from './model.ts';
import { TcpProxy } from './proxy.ts';
import { type SetClock, setClockThrough } from './relay-clock.ts';
import { GitRepository } from './repository.ts';
import { User } from './user.ts';

const AGENT_SCRIPT = fileURLToPath(new URL('agent.js', import.meta.url));
const SKEWED_CLOCK = new URL('skewed-clock.js', import.meta.url).href;

interface Relays {
  url: string;
  relays: TestService[];
  postgres: PostgresServer | undefined;
  database: string;
  setClock: SetClock;
}

export interface DrillHost {
  service: TestService;
  proxy: TcpProxy;
  agents: string[];
  /** A folder on this machine's PATH alone. PATH is the one variable that every process of a sandbox inherits. */
  pathEntry: string;
}

export interface DrillWorkspace extends Relays {
  /** The builders come last. */
  agents: Agent[];
  hosts: DrillHost[];
  model: FakeModel;
  /** The proxy that the `users` connect through. No fault affects a connection to `url`. */
  proxy: TcpProxy;
  users: Record<Person, User>;
  /** Each builder's. */
  repositories: Map<string, GitRepository>;
}

/** Creates the workspace as a user would. The owner's key stays in the server's home. */
async function createWorkspace(server: Machine): Promise<void> {
  await server.up('--name', PEOPLE[0]);
  await server.wilco('down', '--now');
}

async function startRelay(scope: Scope): Promise<Relays & { server: Machine }> {
  const folder = scratchDir(scope);
  const [database, skewFile] = [join(folder, 'wilco.db'), join(folder, 'skew')];
  const server = new Machine({ ...TIMER_ENV, WILCO_DATABASE: database }, scope);
  await createWorkspace(server);
  const clock = { NODE_OPTIONS: `--import ${SKEWED_CLOCK}`, DRILL_SKEW_FILE: skewFile };
  const relay = new TestService(() => server.spawn(['relay', '--json'], clock));
  await relay.start();
  const setClock = setClockThrough(skewFile, relay);
  return { server, url: server.home.workspace().url, relays: [relay], postgres: undefined, database, setClock };
}

async function startCluster(scope: Scope): Promise<Relays & { server: Machine }> {
  const initdb = findInitdb();
  if (!initdb) throw new Error('PostgreSQL is not installed. Install it with `sudo apt-get install postgresql`.');
  const postgres = await startPostgres(initdb, { fsync: 'on' });
  scope.atEnd(postgres.remove);
  const database = `${postgres.url}/postgres`;
  const setClock = await installSettableClock(database);
  const env = { ...TIMER_ENV, WILCO_DATABASE: database };
  const server = new Machine(env, scope);
  await createWorkspace(server);

  const [port = 0, ...ports] = await Promise.all(Array.from({ length: NODES + 1 }, freePort));
  const url = `http://127.0.0.1:${port}`;
  const relays = ports.map((nodePort) => {
    const node = new Machine(env, scope);
    for (const file of ['workspace.json', 'keys/relay.key']) cpSync(server.home.path(file), node.home.path(file));
    return new TestService(() => node.spawn(['relay', '--port', String(nodePort), '--url', url, '--json']));
  });
  await Promise.all(relays.map((relay) => relay.start()));
  await startBalancer(scope, port, ports);
  return { server, url, relays, postgres, database, setClock };
}

/** A full disk fails a write. The file size limit that stands for it would also kill git, and leave its lock files. */
function installGitWrapper({ env }: Machine, folder: string): void {
  const git = execFileSync('sh', ['-c', 'command -v git'], { env, encoding: 'utf8' }).trim();
  writeFileSync(join(folder, 'git'), `#!/bin/sh\ntrap '' XFSZ\nexec '${git}' "$@"\n`, { mode: 0o755 });
}

/** The last person's clock is twenty minutes fast each time their host starts. */
async function startHost(machine: Machine, proxy: TcpProxy, person: Person, all: Agent[]): Promise<DrillHost> {
  const clock = { NODE_OPTIONS: `--import ${SKEWED_CLOCK}`, DRILL_SKEW: person === PEOPLE.at(-1) ? '1' : '0' };
  const agents = all.filter(({ owner }) => owner === person).map(({ name }) => name);
  machine.home.saveWorkspace({ ...machine.home.workspace(), url: proxy.url });
  const pathEntry = machine.folder('bin');
  installGitWrapper(machine, pathEntry);
  machine.env.PATH = `${pathEntry}:${machine.env.PATH}`;
  // On two cores, three hosts and their sandboxes would leave the relay too little time for the drill's short deadlines.
  machine.prefix = ['nice'];
  const service = new TestService(() => machine.spawn(['host', '--json'], clock));
  await service.start();
  return { service, proxy, agents, pathEntry };
}

/** A builder answers people by name, so its host must follow their rotations. */
function addAgent(machine: Machine, name: string, model: FakeModel, repository?: GitRepository): Promise<unknown> {
  const runtime = ['--acp', `node '${AGENT_SCRIPT}' ${name} ${model.url}`];
  const sandbox = ['--readable', dirname(AGENT_SCRIPT), '--network', new URL(model.url).host];
  const work = repository
    ? ['--cwd', repository.dir, '--worktree', '--check', CHECK, '--respond-to', PEOPLE.join()]
    : ['--cwd', machine.folder(name), '--respond-to', 'anyone'];
  return machine.wilco('agents', 'add', name, ...runtime, ...sandbox, ...work);
}

async function signIn(server: Machine, url: string, person: Person, scope: Scope): Promise<Machine> {
  const machine = new Machine(TIMER_ENV, scope);
  if (person === PEOPLE[0]) {
    machine.home.saveKey('identity', server.home.key('identity'));
    machine.home.saveWorkspace({ pubkey: server.home.workspace().pubkey, url });
  } else {
    const invite = await new User(server, url).client.call('links.invite', {});
    await machine.wilco('login', invite.url, '--name', person);
  }
  return machine;
}

export async function startDrillWorkspace(
  layout: Layout,
  answerers: Agent[],
  model: FakeModel,
  scope: Scope,
): Promise<DrillWorkspace> {
  const { server, ...relays } = await (layout === 'cluster' ? startCluster : startRelay)(scope);
  const { url } = relays;
  const agents = [...answerers, ...BUILDERS];
  const proxy = await TcpProxy.start(url, scope);
  const users = {} as DrillWorkspace['users'];
  await Promise.all(
    PEOPLE.map(async (person) => {
      users[person] = new User(await signIn(server, url, person, scope), proxy.url);
    }),
  );

  const repositories = new Map(PEOPLE.map((it) => [builderOf(it), new GitRepository(users[it].machine, it)]));
  const hosts = await Promise.all(
    PEOPLE.map(async (person) => {
      const { machine } = users[person];
      const host = await startHost(machine, await TcpProxy.start(url, scope), person, agents);
      for (const name of host.agents) {
        await addAgent(machine, name, model, repositories.get(name));
        // If all the sandboxes started with the first mentions, they would leave the relay no time for its deadlines.
        await machine.wilco('agents', 'ping', name);
      }
      return host;
    }),
  );
  const { client } = users[PEOPLE[0]];
  const members = (await client.call('who', {})).map(({ pubkey }) => pubkey);
  for (const name of CHANNELS.slice(1)) await client.createChannel(name, { members });
  return { ...relays, agents, hosts, model, proxy, users, repositories };
}
