// The sender of a request on the local socket: a hosted agent's turn, or a chat.

import type { Conversation } from '../../client/ask.ts';
import type { Author } from '../../client/solo-chat.ts';
import type { Allow, HostedAgent } from '../../home/agents.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import type { LocalResults } from '../../home/socket.ts';
import type { Template } from '../../protocol/event.ts';
import type { ExternalSource } from '../../protocol/external.ts';
import type { MessageTags } from '../../protocol/message-tags.ts';

export interface MessageTarget {
  channel: string;
  replyTo?: string;
}

export interface ExternalWork {
  source: ExternalSource;
  delivery: string;
}

export interface Caller {
  readonly agent: Pick<HostedAgent, 'key' | 'name'>;
  /** The deliveries that the caller may be working on. It can read only what their origins can. */
  readonly activeDeliveries: Array<{ delivery: string }>;
  /** The origins of those deliveries, and everyone who contributed to them through a workflow. */
  readonly origins: string[];
  /** The external work that the caller may be doing. */
  readonly external: ExternalWork | undefined;
  /** Whether the caller's session holds external text, as it can even in work that is not external. */
  readonly holdsExternalText: boolean;
  readonly isSandboxed: boolean;
  checkMayAct(): void;
  /** Whether everything the caller may be working on is for its owner. Using its memory requires this. */
  isForOwner(owner: OwnerKeys): boolean;
  /** The caller's working directory and permissions, and its thread if known. */
  workContext(): Promise<{ allow: Allow; cwd: string; thread: string | undefined }>;
  /** The tags that link a message in `thread` to the work that caused it, and so set which chain its asks join. */
  messageTags(thread?: string): MessageTags;
  /** Adds the host's own text, if any, to a message that already has those tags. */
  decorateMessage(template: Template): Promise<Template>;
  /** Where to post a message that names no channel. */
  findSayTarget(author: Author): Promise<MessageTarget>;
  findAskTarget(author: Author, to: string): Promise<Conversation | undefined>;
  describeTurn(author: Author): Promise<LocalResults['turn']>;
}
