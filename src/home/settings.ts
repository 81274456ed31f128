import { existsSync } from 'node:fs';
import { z } from 'zod';
import { parseSize } from '../protocol/disk-space.ts';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { didYouMean } from '../protocol/nearest.ts';
import { type Autonomy, FULL_AUTONOMY, parseAutonomy } from '../protocol/terminal-chats.ts';
import { defaultTimers, MINUTE, parseDuration, type Timers } from '../protocol/time.ts';
import { parseYaml } from '../protocol/yaml.ts';
import { readText } from './files.ts';
import { expandPath, type Home } from './home.ts';

/** How the host brings a failed runtime back. Times are in milliseconds. */
export interface Recovery {
  /** Before the first restart; it doubles with each death in a row. */
  restartPause: number;
  /** Restarts in a row before an agent is crashed. */
  restarts: number;
  /** Before a held runtime is first tried again. */
  recheck: number;
}

export interface Settings {
  timers: Timers;
  /** Writes a minute for each key; 0 is no limit. */
  rate: number;
  /** A PostgreSQL URL, or the path of a SQLite file. */
  database: string;
  /** With fewer bytes free beside a SQLite file, the relay takes no new work. */
  reserve: number;
  /** Other sites whose pages may use the relay. */
  origins: string[];
  /** What a reader of the relay's metrics must show. With none they are off. */
  metricsToken?: string;
  /** How long a runtime with nothing to do keeps its process. */
  idle: number;
  recovery: Recovery;
  /** A new chat's level, where its harness allows it. */
  autonomy: Autonomy;
  /** Before a message that a chat has ignored may hold or start another turn. */
  reoffer: number;
}

const count =
  (least: number) =>
  (text: string): number => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new Error(`"${text}" is not a whole number of ${least} or more.`);
  };

function database(text: string, base: string): string {
  if (/^postgres(ql)?:\/\//i.test(text)) return text;
  // The value is not quoted, since it may hold a password.
  if (text.includes('://')) throw new Error('it must be a postgres:// URL or the path of a SQLite file.');
  return expandPath(text, base);
}

function origin(text: string): string {
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url && url.href === `${url.origin}/`) return url.origin;
  throw new Error(`"${text}" is not an origin. Write it like https://chat.example.com, with commas between several.`);
}

function token(text: string): string {
  if (/^[!-~]{16,}$/.test(text)) return text;
  throw new Error('it must be 16 or more ASCII characters, with no space. `openssl rand -hex 24` makes one.');
}

const readers = {
  lease: parseDuration,
  pickup: parseDuration,
  stall: parseDuration,
  tool_timeout: parseDuration,
  escalate: parseDuration,
  retry_pause: parseDuration,
  expire: parseDuration,
  approval: parseDuration,
  idle: parseDuration,
  restart_pause: parseDuration,
  recheck: parseDuration,
  reoffer: parseDuration,
  autonomy: parseAutonomy,
  restarts: count(0),
  attempts: count(1),
  budget: count(0),
  queue: count(1),
  rate: count(0),
  database,
  reserve: parseSize,
  metrics_token: token,
  origins: (text: string): string[] =>
    text
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(origin),
};
type Name = keyof typeof readers;

const fileSchema = z.record(z.string(), z.string());

function readFile(path: string): Map<string, string> {
  const refuse = (why: string): WilcoError => new WilcoError('user_error', `${path}: ${why}`);
  if (!existsSync(path)) {
    if (existsSync(path.replace(/yaml$/, 'yml'))) throw refuse('it is missing, but config.yml is there. Rename that.');
    return new Map();
  }
  const document = parseYaml(readText(path));
  if (document.errors[0]) throw refuse(document.errors[0].message.split(':\n')[0] ?? '');
  const pairs = fileSchema.safeParse(document.toJS() || {});
  if (!pairs.success) throw refuse('each line must be a setting and one value, such as `lease: 15s`.');

  const values = new Map<string, string>();
  for (const [typed, value] of Object.entries(pairs.data)) {
    const name = typed.toLowerCase().replaceAll('-', '_');
    if (!Object.hasOwn(readers, name))
      throw refuse(`there is no setting "${typed}".${didYouMean(name, Object.keys(readers))}`);
    if (values.has(name)) throw refuse(`${name} is set twice. Remove one.`);
    values.set(name, value);
  }
  return values;
}

/** Each setting comes from `WILCO_<KEY>`, else from `config.yaml`, else from its default. */
export function readSettings(home: Home, env: NodeJS.ProcessEnv = process.env): Settings {
  const path = home.path('config.yaml');
  const file = readFile(path);

  function read<Key extends Name>(name: Key): ReturnType<(typeof readers)[Key]> | undefined {
    const variable = `WILCO_${name.toUpperCase()}`;
    const text = (env[variable] || file.get(name))?.trim();
    // A path in the file must mean the same wherever a command is run.
    const base = env[variable] ? '.' : home.dir;
    try {
      return text ? (readers[name](text, base) as ReturnType<(typeof readers)[Key]>) : undefined;
    } catch (error) {
      throw new WilcoError('user_error', `${env[variable] ? variable : `${name} in ${path}`}: ${messageOf(error)}`);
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
    recovery: {
      restartPause: read('restart_pause') ?? retryPause / 5,
      // More than `attempts`, so that a request that kills its runtime fails before it holds all other work.
      restarts: read('restarts') ?? attempts + 2,
      recheck: read('recheck') ?? 6 * retryPause,
    },
  };
}
