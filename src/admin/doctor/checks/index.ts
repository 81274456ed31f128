import type { Check } from '../check.ts';
import { admission } from './admission.ts';
import { agents } from './agents.ts';
import { chats } from './chats.ts';
import { clock } from './clock.ts';
import { database } from './database.ts';
import { deliveries } from './deliveries.ts';
import { doubles } from './doubles.ts';
import { files } from './files.ts';
import { hooks } from './hooks.ts';
import { host } from './host.ts';
import { leases } from './leases.ts';
import { notifiers } from './notifiers.ts';
import { profiles } from './profiles.ts';
import { programs } from './programs.ts';
import { relay } from './relay.ts';
import { rooms } from './rooms.ts';
import { settings } from './settings.ts';

/** The report lists the checks in this order. */
export const checks: Check<unknown>[] = [
  files,
  settings,
  relay,
  host,
  database,
  clock,
  programs,
  profiles,
  agents,
  admission,
  deliveries,
  hooks,
  chats,
  doubles,
  rooms,
  leases,
  notifiers,
];
