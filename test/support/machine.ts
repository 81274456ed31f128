import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { connect, type Wilco } from '../../src/client/index.ts';
import { Home } from '../../src/home/home.ts';
import { findLockHolder, processNames } from '../../src/home/lock.ts';
import { type Env, killAll, Running, withDescendants } from './processes.ts';
import { BIN } from './programs.ts';
import { type Scope, scratchDir, testScope } from './scope.ts';

/** Short timers, because tests wait for them to expire. The lease is still long enough for a busy machine. */
const SETTINGS = { WILCO_LEASE: '3s', WILCO_RETRY_PAUSE: '100ms', WILCO_RATE: '0' };

const tail = (text: string) => text.trimEnd().split('\n').slice(-40).join('\n');

/** `wilco relay` or `wilco host` as a process of its own. */
export class TestService {
  readonly #launch: (env?: Env) => Running;
  process: Running | undefined;

  constructor(launch: (env?: Env) => Running) {
    this.#launch = launch;
  }

  get pid() {
    return this.process?.pid;
  }

  /** Starts it, and waits until it is ready. */
  async start(env?: Env) {
    this.process = this.#launch(env);
    await this.process.ready();
  }

  /** Sends SIGTERM, so that the process shuts down cleanly. */
  stop = () => this.process?.end('SIGTERM');
  kill = () => this.process?.end('SIGKILL');
  freeze = () => this.process?.child.kill('SIGSTOP');
  thaw = () => this.process?.child.kill('SIGCONT');
}

/** One person's computer: a scratch HOME and WILCO_HOME, and the real `wilco` with a minimal environment. */
export class Machine {
  /** HOME, and the directory that commands run in. */
  readonly dir: string;
  readonly home: Home;
  readonly env: Env;
  readonly relay = new TestService((env) => this.spawn(['relay', '--json'], env));
  readonly host = new TestService((env) => this.spawn(['host', '--json'], env));
  /** A command that `wilco` is run under, such as one that changes the user. */
  prefix: string[] = [];
  readonly #started: Running[] = [];
  #client: Wilco | undefined;

  constructor(env: Env = {}, scope: Scope = testScope) {
    this.dir = scratchDir(scope);
    this.home = new Home(env.WILCO_HOME ?? join(this.dir, '.wilco'));
    const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
    this.env = { PATH, HOME: this.dir, WILCO_HOME: this.home.dir, TZ: 'UTC', ...SETTINGS, ...env };
    scope.atEnd(() => this.#killProcesses());
    scope.onFailure(() => this.logs());
  }

  /** A client with this home's identity: the cheap way to set up and to poll. */
  get client() {
    this.#client ??= connect({ url: this.home.workspace().url, key: this.home.key('identity').exportNsec() });
    return this.#client;
  }

  /** Makes a folder in HOME, if it is not there, and returns its path. */
  folder(name: string) {
    const path = join(this.dir, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** Starts `wilco`, and does not wait for it. */
  spawn(args: string[], env: Env = {}) {
    const [program, ...words] = [...this.prefix, process.execPath, BIN, ...args];
    const running = new Running(program, words, { env: { ...this.env, ...env }, cwd: this.dir });
    this.#started.push(running);
    return running;
  }

  /** Runs `wilco` to its end. With `--json`, `json` is what it printed and `error` what it failed with. */
  async run(args: string[], { env, input }: { env?: Env; input?: string } = {}) {
    const running = this.spawn(args, env);
    running.child.stdin.end(input);
    const code = await running.exited;
    const { stdout, stderr } = running;
    return {
      code,
      stdout,
      stderr,
      get json() {
        return JSON.parse(stdout);
      },
      get error() {
        return JSON.parse(stderr.trimEnd().split('\n').at(-1) ?? '');
      },
    };
  }

  /** Runs a command that must succeed, with `--json`, and returns what it printed. */
  async wilco(...args: string[]) {
    const result = await this.run(['--json', ...args]);
    if (result.code !== 0) throw new Error(`wilco ${args.join(' ')} exited with ${result.code}:\n${result.stderr}`);
    return result.json;
  }

  /** `wilco up --detach`, on a free port if the home has none yet. */
  up(...args: string[]) {
    return this.wilco('up', '--detach', ...(this.home.findWorkspace() ? [] : ['--port', '0']), ...args);
  }

  logs() {
    const dir = this.home.path('logs');
    const files = existsSync(dir) ? readdirSync(dir).filter((name) => name.endsWith('.log')) : [];
    const logs = [
      ...files.map((name) => [name, readFileSync(join(dir, name), 'utf8')]),
      ...this.#started.map(({ child, stderr }) => [child.spawnargs.slice(2).join(' ').slice(0, 100), stderr]),
    ];
    return logs.flatMap(([name, text]) => (text ? [`--- ${this.dir}: ${name}\n${tail(text)}`] : [])).join('\n');
  }

  async #killProcesses() {
    const holders = processNames.flatMap((name) => findLockHolder(this.home, name)?.pid ?? []);
    killAll(withDescendants([...holders, ...this.#started.filter(({ alive }) => alive).map(({ pid }) => pid)]));
    await Promise.all(this.#started.map((running) => running.end('SIGKILL')));
  }
}
