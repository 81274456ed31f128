// Live activity (kind 23702): what a running turn is doing right now. It is forwarded and never stored.
import { z } from 'zod';

/** Only the end of a long text is sent. */
export const MAX_DRAFT_LENGTH = 2000;
/** Only the start of a running tool's title is sent. */
export const MAX_TOOL_LENGTH = 200;

/** What the turn's final message would be, if the turn ended now. */
export const draftSchema = z.object({
  text: z.string().max(MAX_DRAFT_LENGTH),
  /**
   * Whether the runtime marks the text as model output. Other text may be runtime errors, so only the owner sees it.
   */
  fromModel: z.boolean(),
});
export type Draft = z.infer<typeof draftSchema>;

export const NO_DRAFT: Draft = { text: '', fromModel: false };

/** The event's content. Someone who may see more than every reader also gets a copy that names them in a `p` tag. */
export interface Activity {
  /** The id of the ask that the turn serves. */
  delivery: string;
  /** The ask's revision. A later one makes this obsolete. */
  revision: number;
  progressAt: number;
  tool: string | null;
  text: string;
}
