// `run/processes.json`: the processes of this home's runtimes. The host writes the file, which remains if the host is
// killed.
import { z } from 'zod';
import type { Home } from './home.ts';

/** Pids get reused, but a pid and a start time together identify one process. */
export const processSchema = z.object({ pid: z.int().positive(), started: z.string() });
export type KnownProcess = z.infer<typeof processSchema>;

const processOwnerSchema = z.object({
  agent: z.string(),
  /** Set for a process that serves only one thread. */
  thread: z.string().optional(),
  /** The HOME that the process was given. */
  userHome: z.string().optional(),
});
/** The agent, and possibly the thread, that a runtime's processes work for. */
export type ProcessOwner = z.infer<typeof processOwnerSchema>;

export const processesSchema = z.object({
  host: processSchema.optional(),
  members: z.array(processSchema.extend(processOwnerSchema.partial().shape)),
  /** One marker for each runtime, set in the environment of every process that the runtime starts. */
  markers: z.array(z.string()).default([]),
});
export type ProcessesFile = z.infer<typeof processesSchema>;

export const processesPath = (home: Home): string => home.path('run', 'processes.json');

/** Start times must be formatted the same for every caller, so `ps` gets a fixed locale and time zone. */
export const psEnvironment = (): NodeJS.ProcessEnv => ({
  PATH: `/bin:/usr/bin:${process.env.PATH}`,
  LC_ALL: 'C',
  TZ: 'UTC',
});
