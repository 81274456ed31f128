// State that the host keeps across restarts. A damaged file or a full disk is logged, and does not stop any agent.
import type { Logger } from 'pino';
import { z } from 'zod';
import { type LogsQuery, readAgentLogs } from '../../home/agent-logs.ts';
import { readJson, writeJson, writeJsonInPlace } from '../../home/files.ts';
import { readLogsPage } from '../../home/follow-logs.ts';
import type { Home } from '../../home/home.ts';
import { type RulesFile, rulesFileSchema } from '../../home/rules.ts';
import { type FollowUpReport, followUpReportSchema } from '../../protocol/host-operations.ts';
import type { TurnRef } from '../../protocol/message-tags.ts';
import { openTranscript, type TranscriptWriter } from './log-files.ts';
import { type DailyUsage, dailyUsageSchema } from './usage.ts';

export interface StoredValue<Value> {
  read(): Value | undefined;
  /** Returns false if the write failed. */
  write(value: Value): boolean;
}

export interface Records {
  /** When each recent command was received, by command id. */
  commands: StoredValue<Record<string, number>>;
  usage(pubkey: string): StoredValue<DailyUsage>;
  rules(pubkey: string): StoredValue<RulesFile>;
  /** The follow-ups that the next run of the host owes, if this one ends now. */
  followUps(pubkey: string): StoredValue<FollowUpReport[]>;
  transcript(agent: string, turn: TurnRef): TranscriptWriter;
  logs(agent: string, query: LogsQuery): string;
}

export function createStoredValue<Value>(
  path: string,
  schema: z.ZodType<Value>,
  log: Logger,
  save: (path: string, value: Value) => void = writeJson,
): StoredValue<Value> {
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

export const openRecords = (home: Home, log: Logger): Records => ({
  commands: createStoredValue(home.path('run', 'commands.json'), z.record(z.string(), z.number()), log),
  usage: (pubkey) => createStoredValue(home.path('usage', `${pubkey}.json`), dailyUsageSchema, log, writeJsonInPlace),
  rules: (pubkey) => createStoredValue(home.path('rules', `${pubkey}.json`), rulesFileSchema, log),
  followUps: (pubkey) =>
    createStoredValue(home.path('run', `follow-ups-${pubkey}.json`), z.array(followUpReportSchema), log),
  transcript: (agent, turn) => openTranscript(home, agent, turn, log),
  logs: (agent, query) =>
    query.after === undefined ? readAgentLogs(home, agent, query) : JSON.stringify(readLogsPage(home, agent, query)),
});
