import { z } from 'zod';
import { channelSchema } from '../shapes.ts';
import type { Operation } from './definition.ts';
import { channelRef, empty } from './inputs.ts';

export const channelOperations = {
  'channels.list': {
    summary: 'List the channels that you can read.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    turnScope: 'shared',
    idempotent: true,
    input: empty,
    output: z.array(channelSchema),
  },
  'channels.get': {
    summary: 'Get one channel.',
    visibility: 'public',
    callers: 'members',
    openToAgents: true,
    openToTokens: true,
    turnScope: 'replyChannels',
    idempotent: true,
    input: z.object({ channel: channelRef }),
    output: channelSchema,
  },
} as const satisfies Record<string, Operation>;
