// `run/processes.json`: the processes of this home's runtimes. The host writes it, and it outlasts a killed host.
import { z } from 'zod';
import type { Home } from './home.ts';

/** A pid is used again in time; with its start time it names one process for good. */
export const processSchema = z.object({ pid: z.int().positive(), started: z.string() });
export type KnownProcess = z.infer<typeof processSchema>;

const runsSchema = z.object({
  agent: z.string(),
  /** Set for a process that serves one thread alone. */
  thread: z.string().optional(),
  /** The HOME that it was given. */
  userHome: z.string().optional(),
});
/** Whose work a runtime's processes do. */
export type Runs = z.infer<typeof runsSchema>;

export const processesSchema = z.object({
  host: processSchema.optional(),
  members: z.array(processSchema.extend(runsSchema.partial().shape)),
  /** One for each runtime, in the environment of all that it starts. */
  markers: z.array(z.string()).default([]),
});
export type Processes = z.infer<typeof processesSchema>;

export const processesPath = (home: Home): string => home.path('run', 'processes.json');

/** Start times must read the same whoever asks, so `ps` gets a fixed locale. */
export const psEnvironment = (): NodeJS.ProcessEnv => ({
  PATH: `/bin:/usr/bin:${process.env.PATH}`,
  LC_ALL: 'C',
  TZ: 'UTC',
});
