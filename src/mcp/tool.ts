import { z } from 'zod';
import type { Wilco } from '../client/wilco.ts';
import type { Picture } from '../home/attachments.ts';
import type { ChatShell } from '../home/chat-shell.ts';
import type { HostLink } from '../home/host-link.ts';
import type { LocalResults } from '../home/socket.ts';
import { WilcoError } from '../protocol/errors.ts';

/** Whom the tools act as. */
export interface Actor {
  wilco: Wilco;
  /** Present for a hosted agent or a chat, whose work at hand gives the tools their defaults. */
  host?: HostLink;
  /** Present for a terminal chat. */
  chat?: ChatShell;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  readOnly?: boolean;
  /** Resolves with the lines of the result, and any images. */
  run(input: z.output<Input>, actor: Actor): Promise<Array<string | Picture>>;
}

/** Unknown arguments are refused: a misspelt `channel` must not post somewhere else. */
export const tool = <Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  run: Tool<z.ZodObject<Shape, z.core.$strict>>['run'],
): Tool<z.ZodObject<Shape, z.core.$strict>> => ({ description, input: z.strictObject(shape), run });

export const reading = <Input extends z.ZodObject>(given: Tool<Input>): Tool<Input> => ({ ...given, readOnly: true });

export const word = z.string().trim().min(1);
export const messageText = z.string().regex(/\S/, 'The text is empty');
export const anId = word.describe('The id of a message or a delivery.');

/** `argument` is the one that was left out, and that only a turn can stand in for. */
export function hostOf({ host }: Actor, argument: string): HostLink {
  if (host) return host;
  throw new WilcoError('user_error', `Give \`${argument}\`: only a hosted agent's turn has a default for it.`);
}

export const turnOf = (actor: Actor, argument: string): Promise<LocalResults['turn']> =>
  hostOf(actor, argument).request({ type: 'turn' });
