// The settings of an agent that both its host's files and the relay's API have.

import { z } from 'zod';
import { hex64 } from './event.ts';

/** Whom an agent answers. A list of keys allows those keys in addition to the owner and the owner's other agents. */
export const respondToSchema = z.union([z.enum(['owner', 'anyone', 'nobody']), z.array(hex64).max(100)]);

export const dailyLimitSchema = z.union([
  z.object({ turns: z.int().positive() }),
  z.object({ costUsd: z.number().positive() }),
]);

export const variablesSchema = z.record(z.string(), z.string());

/** One of the owner's MCP servers, from `--mcp`. */
export const mcpServerSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('stdio'),
    command: z.string(),
    args: z.array(z.string()),
    env: variablesSchema,
    cwd: z.string().optional(),
  }),
  z.object({ type: z.enum(['http', 'sse']), url: z.string(), headers: variablesSchema }),
]);
