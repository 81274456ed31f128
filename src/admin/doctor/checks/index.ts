import type { Check } from '../check.ts';
import { clock } from './clock.ts';
import { host } from './host.ts';
import { relay } from './relay.ts';

/** In the order of the report. */
export const checks: Check<unknown>[] = [relay, host, clock];
