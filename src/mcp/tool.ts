import { z } from 'zod';
import type { Wilco } from '../client/wilco.ts';
import type { ImageContent } from '../home/attachments.ts';
import type { ChatShell } from '../home/chat-shell.ts';
import type { HostLink } from '../home/host-link.ts';
import type { LocalResults } from '../home/socket.ts';
import { WilcoError } from '../protocol/errors.ts';

/** Who the tools act as. */
export interface Actor {
  wilco: Wilco;
  /** Set for a hosted agent or a terminal chat, whose current request gives the tools their defaults. */
  host?: HostLink;
  /** Set for a terminal chat. */
  chat?: ChatShell;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  readOnly?: boolean;
  /** Resolves with the lines of the result, and any images. */
  run(input: z.output<Input>, actor: Actor): Promise<Array<string | ImageContent>>;
}

/** Unknown arguments are refused: a misspelt `channel` must not post somewhere else. */
export const defineTool = <Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  run: Tool<z.ZodObject<Shape, z.core.$strict>>['run'],
): Tool<z.ZodObject<Shape, z.core.$strict>> => ({ description, input: z.strictObject(shape), run });

export const asReadOnly = <Input extends z.ZodObject>(definition: Tool<Input>): Tool<Input> => ({
  ...definition,
  readOnly: true,
});

export const nonEmptyString = z.string().trim().min(1);
export const messageTextSchema = z.string().regex(/\S/, 'The text is empty');
export const deliveryIdSchema = nonEmptyString.describe('The id of a message or a delivery.');

/** `argument` names the omitted argument, whose default has to come from the current turn. */
export function requireHostLink({ host }: Actor, argument: string): HostLink {
  if (host) return host;
  throw new WilcoError(
    'user_error',
    `\`${argument}\` is required here. It has a default only during a hosted agent's turn.`,
  );
}

export const getCurrentTurn = (actor: Actor, argument: string): Promise<LocalResults['turn']> =>
  requireHostLink(actor, argument).request({ type: 'turn' });
