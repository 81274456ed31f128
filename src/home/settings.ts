import { existsSync } from 'node:fs';
import { LineCounter } from 'yaml';
import { z } from 'zod';
import { didYouMean } from '../protocol/did-you-mean.ts';
import { parseSize } from '../protocol/disk-space.ts';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { type Autonomy, FULL_AUTONOMY, parseAutonomy } from '../protocol/terminal-chats.ts';
import { defaultTimers, MINUTE, parseDuration, type Timers } from '../protocol/time.ts';
import { parseYaml } from '../protocol/yaml.ts';
import { readText } from './files.ts';
import { expandPath, type Home } from './home.ts';

/** How the host restarts a failed runtime. Times are in milliseconds. */
export interface RecoverySettings {
  /** The pause before the first restart. It doubles with each consecutive crash. */
  restartPause: number;
  /** How many consecutive restarts are tried before the agent counts as crashed. */
  restarts: number;
  /** The pause before a held runtime is first tried again. */
  recheck: number;
}

export interface Settings {
  timers: Timers;
  /** Writes per minute for each key; 0 means no limit. */
  rate: number;
  /** A PostgreSQL URL, or the path of a SQLite file. */
  database: string;
  /** The relay accepts no new work when the SQLite file's disk has fewer bytes free than this. */
  reserve: number;
  /** Other sites whose pages may use the relay. */
  origins: string[];
  /** The token needed to read the relay's metrics. Without one, metrics are off. */
  metricsToken?: string;
  /** How long a runtime with nothing to do keeps its process. */
  idle: number;
  recovery: RecoverySettings;
  /** A new terminal chat's autonomy, if its harness supports that level. */
  autonomy: Autonomy;
  /** How long until a message that a chat has ignored may extend a turn, or start one, again. */
  reoffer: number;
  /** The web address of a GitHub Enterprise Server. */
  githubUrl?: string;
  /** How often the host asks GitHub about each open pull request. */
  githubPoll: number;
}

/** A setting has a value that cannot be read. */
export class SettingError extends WilcoError {
  /** The environment variable that has the value. Null if it is in `config.yaml`. */
  readonly variable: string | null;

  constructor(message: string, variable: string | null) {
    super('user_error', message);
    this.variable = variable;
  }
}

const countParser =
  (min: number) =>
  (text: string): number => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= min) return Number(text);
    throw new Error(`"${text}" is not a whole number of ${min} or more.`);
  };

function parseDatabase(text: string, base: string): string {
  if (/^postgres(ql)?:\/\//i.test(text)) return text;
  // The error does not quote the value, which may contain a password.
  if (text.includes('://')) throw new Error('it must be a postgres:// URL or the path of a SQLite file.');
  return expandPath(text, base);
}

function parseOrigin(text: string): string {
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url && url.href === `${url.origin}/`) return url.origin;
  throw new Error(`"${text}" is not an origin. Write it like https://chat.example.com, with commas between several.`);
}

/** People paste the name alone, the API's address, or a repository's. */
function parseGitHubUrl(text: string): string {
  const url = URL.parse(text.includes('://') ? text : `https://${text}`);
  if (url && /^https?:$/.test(url.protocol)) return url.origin;
  throw new Error('it must be a web address, such as https://github.example.com.');
}

function parseToken(text: string): string {
  if (/^[!-~]{16,}$/.test(text)) return text;
  throw new Error('it must be 16 or more ASCII characters, with no space. Run `openssl rand -hex 24` to create one.');
}

const parsers = {
  lease: parseDuration,
  pickup: parseDuration,
  stall: parseDuration,
  tool_timeout: parseDuration,
  escalate: parseDuration,
  retry_pause: parseDuration,
  expire: parseDuration,
  approval: parseDuration,
  remind: (text: string): number => (/^(off|0)$/i.test(text) ? 0 : parseDuration(text)),
  idle: parseDuration,
  restart_pause: parseDuration,
  recheck: parseDuration,
  reoffer: parseDuration,
  github_poll: parseDuration,
  github_url: parseGitHubUrl,
  autonomy: parseAutonomy,
  restarts: countParser(0),
  attempts: countParser(1),
  budget: countParser(0),
  queue: countParser(1),
  rate: countParser(0),
  database: parseDatabase,
  reserve: parseSize,
  metrics_token: parseToken,
  origins: (text: string): string[] =>
    text
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(parseOrigin),
};
type SettingName = keyof typeof parsers;

const fileSchema = z.record(z.string(), z.string());

function readFile(path: string): Map<string, string> {
  const fileError = (reason: string): WilcoError => new WilcoError('user_error', `${path}: ${reason}`);
  if (!existsSync(path)) {
    if (existsSync(path.replace(/yaml$/, 'yml')))
      throw fileError('this file is missing, but config.yml exists. Rename it to config.yaml.');
    return new Map();
  }
  const lines = new LineCounter();
  const document = parseYaml(readText(path), lines);
  const [error] = document.errors;
  if (error) {
    const { line, col } = lines.linePos(error.pos[0]);
    throw fileError(`${error.message} at line ${line}, column ${col}`);
  }
  const pairs = fileSchema.safeParse(document.toJS() || {});
  if (!pairs.success) throw fileError('each line must be a setting and one value, such as `lease: 15s`.');

  const values = new Map<string, string>();
  for (const [rawName, value] of Object.entries(pairs.data)) {
    const name = rawName.toLowerCase().replaceAll('-', '_');
    if (!Object.hasOwn(parsers, name))
      throw fileError(`there is no setting "${rawName}".${didYouMean(name, Object.keys(parsers))}`);
    if (values.has(name)) throw fileError(`${name} is set twice. Remove one.`);
    values.set(name, value);
  }
  return values;
}

/** Each setting comes from `WILCO_<KEY>`, else from `config.yaml`, else from its default. */
export function readSettings(home: Home, env: NodeJS.ProcessEnv = process.env): Settings {
  const path = home.path('config.yaml');
  const file = readFile(path);

  function read<Key extends SettingName>(name: Key): ReturnType<(typeof parsers)[Key]> | undefined {
    const variable = `WILCO_${name.toUpperCase()}`;
    const text = (env[variable] || file.get(name))?.trim();
    // A path in the file must mean the same wherever a command is run.
    const base = env[variable] ? '.' : home.dir;
    try {
      return text ? (parsers[name](text, base) as ReturnType<(typeof parsers)[Key]>) : undefined;
    } catch (error) {
      const source = env[variable] ? variable : null;
      throw new SettingError(`${source ?? `${name} in ${path}`}: ${messageOf(error)}`, source);
    }
  }

  const retryPause = read('retry_pause') ?? defaultTimers.retryPause;
  const attempts = read('attempts') ?? defaultTimers.attempts;
  return {
    timers: {
      lease: read('lease') ?? defaultTimers.lease,
      pickup: read('pickup') ?? defaultTimers.pickup,
      stall: read('stall') ?? defaultTimers.stall,
      toolTimeout: read('tool_timeout') ?? defaultTimers.toolTimeout,
      escalate: read('escalate') ?? defaultTimers.escalate,
      retryPause,
      expire: read('expire') ?? defaultTimers.expire,
      approval: read('approval') ?? defaultTimers.approval,
      remind: read('remind') ?? defaultTimers.remind,
      attempts,
      budget: read('budget') ?? defaultTimers.budget,
      queue: read('queue') ?? defaultTimers.queue,
    },
    rate: read('rate') ?? 1200,
    database: read('database') ?? home.path('wilco.db'),
    reserve: read('reserve') ?? parseSize('256MB'),
    origins: read('origins') ?? [],
    metricsToken: read('metrics_token'),
    idle: read('idle') ?? 15 * MINUTE,
    autonomy: read('autonomy') ?? FULL_AUTONOMY,
    reoffer: read('reoffer') ?? 30 * MINUTE,
    githubUrl: read('github_url'),
    githubPoll: read('github_poll') ?? MINUTE,
    recovery: {
      restartPause: read('restart_pause') ?? retryPause / 5,
      // More than `attempts`, so that a request that kills its runtime fails before it holds all other work.
      restarts: read('restarts') ?? attempts + 2,
      recheck: read('recheck') ?? 6 * retryPause,
    },
  };
}
