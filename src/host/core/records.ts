// State that the host keeps across restarts. A damaged file or a full disk is logged, and does not stop any agent.
import type { Logger } from 'pino';
import { z } from 'zod';
import { type LogsQuery, readAgentLogs } from '../../home/agent-logs.ts';
import { readJson, writeJson, writeJsonInPlace } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import type { TurnRef } from '../../protocol/message-tags.ts';
import { type Note, openTranscript } from './log-files.ts';
import { type Tally, tallySchema } from './usage.ts';

export interface Kept<Value> {
  read(): Value | undefined;
  /** Returns false if the write failed. */
  write(value: Value): boolean;
}

export interface Records {
  /** When each recent command was received, by command id. */
  commands: Kept<Record<string, number>>;
  usage(pubkey: string): Kept<Tally>;
  /** The commands that the owner has approved permanently. */
  rules(pubkey: string): Kept<string[]>;
  transcript(agent: string, turn: TurnRef): Note;
  logs(agent: string, query: LogsQuery): string;
}

export function keptIn<Value>(
  path: string,
  schema: z.ZodType<Value>,
  log: Logger,
  save: (path: string, value: Value) => void = writeJson,
): Kept<Value> {
  return {
    read() {
      try {
        return readJson(path, schema);
      } catch (err) {
        log.error({ err }, `Cannot read ${path}, so the host continues without it.`);
        return undefined;
      }
    },
    write(value) {
      try {
        save(path, value);
        return true;
      } catch (err) {
        log.error({ err }, `Cannot write ${path}.`);
        return false;
      }
    },
  };
}

export const recordsIn = (home: Home, log: Logger): Records => ({
  commands: keptIn(home.path('run', 'commands.json'), z.record(z.string(), z.number()), log),
  usage: (pubkey) => keptIn(home.path('usage', `${pubkey}.json`), tallySchema, log, writeJsonInPlace),
  rules: (pubkey) => keptIn(home.path('rules', `${pubkey}.json`), z.array(z.string()), log),
  transcript: (agent, turn) => openTranscript(home, agent, turn, log),
  logs: (agent, query) => readAgentLogs(home, agent, query),
});
