// Whoever makes a request on the local socket: a hosted agent's turn, or a chat.

import type { Conversation } from '../../client/ask.ts';
import type { Author } from '../../client/solo-chat.ts';
import type { Allow, HostedAgent } from '../../home/agents.ts';
import type { LocalResults } from '../../home/socket.ts';
import type { Template } from '../../protocol/event.ts';
import type { Marks } from '../../protocol/message-tags.ts';

export interface Place {
  channel: string;
  replyTo?: string;
}

export interface Caller {
  readonly agent: Pick<HostedAgent, 'key' | 'name' | 'authTag'>;
  /** The deliveries that it may be working on. It reads only what their origins may. */
  readonly within: Array<{ delivery: string }>;
  /** The origins of those, and all who have had a say in them by way of a workflow. */
  readonly origins: string[];
  checkMayAct(): void;
  /** Whether all that it may be working on is its owner's, which the use of its memory takes. */
  isForOwner(): boolean;
  /** Where it works, and the thread that it is in, if that is known. */
  workplace(): Promise<{ allow: Allow; cwd: string; thread: string | undefined }>;
  /** What ties a text in `thread` to the work that caused it, and so decides whose chain its asks join. */
  marks(thread?: string): Marks;
  /** A stamped message, with all that its host adds to it. */
  complete(template: Template): Promise<Template>;
  /** Where a message goes that names no channel. */
  placeToSay(author: Author): Promise<Place>;
  placeToAsk(author: Author, to: string): Promise<Conversation | undefined>;
  describeTurn(author: Author): Promise<LocalResults['turn']>;
}
