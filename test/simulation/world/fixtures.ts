// The people, hosts, agents and settings of every run.
import { createHash } from 'node:crypto';
import { Key } from '../../../src/protocol/keys.ts';
import { defaultTimers } from '../../../src/protocol/time.ts';
import { FIRST_UUID } from '../platform/install.ts';

export const URL = 'http://127.0.0.1:1';

/** Short, so that a few seconds reach every deadline but the default expiry, which would hide a stuck delivery. */
export const timers = {
  ...defaultTimers,
  lease: 1500,
  pickup: 800,
  stall: 400,
  toolTimeout: 2500,
  escalate: 1200,
  retryPause: 100,
  approval: 1500,
  attempts: 2,
  budget: 2,
  queue: 4,
};
export const recovery = { restartPause: 50, restarts: 1, recheck: 150 };

/** eve is no member of the workspace. */
export const people = ['ada', 'bo', 'eve'];
export const hosts = { laptop: 'ada', server: 'bo' };
export const agents = {
  lead: { host: 'laptop', respondTo: 'anyone', parallel: 1 },
  clerk: { host: 'laptop', respondTo: 'owner', parallel: 1 },
  scout: { host: 'server', respondTo: 'anyone', parallel: 2 },
} as const;
export const agentNames = Object.keys(agents);

export const ownerOf = (agent: string): string => hosts[agents[agent].host];

/** Besides #general there is #vault, which is private to ada and her agents. */
export const channels = {
  general: FIRST_UUID,
  vault: '00000000-0000-4000-8000-000000000002',
};

export const keys: Record<string, Key> = Object.fromEntries(
  ['relay', ...people, ...Object.keys(hosts), ...agentNames].map((name) => [
    name,
    Key.parse(createHash('sha256').update(name).digest('hex')),
  ]),
);

const names = new Map(Object.entries(keys).map(([name, { pubkey }]) => [pubkey, name]));

export const nameOf = (pubkey: string) => names.get(pubkey) ?? pubkey;
