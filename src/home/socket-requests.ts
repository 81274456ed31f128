// The requests on the host's local socket (socket.ts). Only the host checks them, so commands import only their types.
import { z } from 'zod';
import { eventSchema, hex64 } from '../protocol/event.ts';
import { attachmentSchema } from '../protocol/files.ts';
import { chatCommandSchema, hookRequestSchema } from './chat-messages.ts';

const key = z.string().min(1);
const postFields = {
  text: z.string(),
  within: z.number().positive().optional(),
  files: z.array(attachmentSchema).optional(),
  key,
};
const agent = z.string().optional();

const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), name: z.string(), input: z.unknown() }),
  z.object({ type: z.literal('publish'), template: eventSchema.pick({ kind: true, tags: true, content: true }), key }),
  /** Posts where the turn's final message will go. */
  z.object({ type: z.literal('say'), ...postFields }),
  /** Asks someone in the turn's thread or, if that is not possible, wherever the DM rule allows. */
  z.object({ type: z.literal('ask'), to: z.string(), ...postFields }),
  z.object({ type: z.literal('turn') }),
  /** How many asks wait for the agent to finish what it is doing. */
  z.object({ type: z.literal('queue') }),
  /** Fetches a chat's unread messages. */
  z.object({ type: z.literal('recv') }),
  z.object({ type: z.literal('drift'), paths: z.array(z.string()).max(200), notes: z.boolean() }),
  /** Uploads files that the agent may read without approval. A relative path starts in the agent's directory. */
  z.object({ type: z.literal('upload'), paths: z.array(z.string().min(1)) }),
  /** Uploads a file that the caller has read. The host reads no path for an agent in a sandbox. */
  z.object({ type: z.literal('upload_content'), name: z.string().min(1), mimeType: z.string(), base64: z.string() }),
  /** The directory that the caller's turn works in. */
  z.object({ type: z.literal('directory') }),
  /** Saves a message's files where the agent may read them. */
  z.object({ type: z.literal('download'), id: z.string() }),
  z.object({ type: z.literal('recall'), agent, slug: z.string().optional() }),
  z.object({ type: z.literal('memorize'), agent, slug: z.string(), value: z.string().nullable() }),
]);
export type LocalMessage = z.infer<typeof messageSchema>;

export const agentRequestSchema = z.object({
  agent: hex64,
  /** The id, or a prefix of the id, of the thread of the caller's turn, if the caller knows it. */
  thread: z.string().min(1).optional(),
  message: messageSchema,
});
export type AgentRequest = z.infer<typeof agentRequestSchema>;

export const localRequestSchema = z.union([
  agentRequestSchema,
  z.object({ hook: hookRequestSchema }),
  z.object({ order: chatCommandSchema }),
]);
export type LocalRequest = z.input<typeof localRequestSchema>;
