import { z } from 'zod';
import { hex64 } from '../event.ts';
import { hostKeyChangeSchema } from '../host-key-change.ts';
import { hostSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { empty, ref } from './inputs.ts';

export const pairedHostOperations = {
  'hosts.list': {
    summary: 'List your hosts.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(hostSchema),
  },
  'hosts.remove': {
    summary: 'Unpair a host permanently. Its agents are removed too, because the host has their keys.',
    visibility: 'public',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: false,
    input: z.object({ name: ref.describe('Its name or its public key.') }),
    output: z.object({ name: z.string(), pubkey: hex64, agents: z.array(z.string()) }),
  },
  'hosts.replaceKey': {
    summary: 'Give one of your hosts a new key. It keeps its agents and its work, and the old key is refused.',
    visibility: 'internal',
    callers: 'members',
    openToAgents: false,
    turnScope: 'shared',
    idempotent: true,
    input: hostKeyChangeSchema,
    output: z.object({ name: z.string(), pubkey: hex64 }),
  },
} as const satisfies Record<string, Operation>;
