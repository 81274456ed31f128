// Why a host has stopped, or has ended an agent's turns, for `wilco status`, `wilco doctor` and the keeper.
import { existsSync, rmSync } from 'node:fs';
import { z } from 'zod';
import { jsonOf } from '../protocol/event.ts';
import { HOUR, isWithin } from '../protocol/time.ts';
import { readText, writeJson } from './files.ts';
import type { Home } from './home.ts';

const refusalSchema = z.object({ reason: z.enum(['unpaired', 'removed']), message: z.string() });
export type HostRefusal = z.infer<typeof refusalSchema>;

const removalsSchema = z.array(z.object({ message: z.string(), at: z.number() }));

const REMOVAL_SHOWN_FOR_MS = HOUR;

const refusalPath = (home: Home): string => home.path('run', 'host-refusal.json');
const removalsPath = (home: Home): string => home.path('run', 'removed-agents.json');

/** These files only explain, so a damaged one counts as missing. */
const readIfValid = <Value>(path: string, schema: z.ZodType<Value>): Value | undefined =>
  existsSync(path) ? jsonOf(schema).safeParse(readText(path)).data : undefined;

/** Set from when the relay ends the host's access, until it accepts the host again or the home is paired again. */
export const readHostRefusal = (home: Home): HostRefusal | undefined => readIfValid(refusalPath(home), refusalSchema);

export const saveHostRefusal = (home: Home, refusal: HostRefusal): void => writeJson(refusalPath(home), refusal);

export const clearHostRefusal = (home: Home): void => rmSync(refusalPath(home), { force: true });

/** The agents that were recently removed in the middle of a turn. */
export const readAgentRemovals = (home: Home): z.infer<typeof removalsSchema> =>
  (readIfValid(removalsPath(home), removalsSchema) ?? []).filter(({ at }) =>
    isWithin(REMOVAL_SHOWN_FOR_MS, at, Date.now()),
  );

export const saveAgentRemoval = (home: Home, message: string): void =>
  writeJson(removalsPath(home), [...readAgentRemovals(home), { message, at: Date.now() }]);
