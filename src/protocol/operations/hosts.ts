import { z } from 'zod';
import { hex64 } from '../event.ts';
import { hostSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

export const pairedHostOperations = {
  'hosts.list': {
    summary: "The caller's hosts.",
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(hostSchema),
  },
  'hosts.remove': {
    summary: 'Unpair a host for good. Its agents are removed with it, since it holds their keys.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ name: ref.describe('Its name or its public key.') }),
    output: z.object({ name: z.string(), pubkey: hex64, agents: z.array(z.string()) }),
  },
} as const satisfies Record<string, Operation>;
