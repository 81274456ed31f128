// A runtime's request for its owner's approval.
import { z } from 'zod';
import { displayNames } from './display-names.ts';
import { hex64 } from './event.ts';
import { externalSourceSchema, SOURCE_NAMES } from './external.ts';
import { approvalKindSchema, ruleSchema } from './rules.ts';

export const MAX_REQUEST_LENGTH = 10_000;

/** In worktrees, at most this many of an agent's turns give up their slot while they wait for a person. */
export const MAX_TURNS_WITHOUT_SLOT = 16;

export const verdictSchema = z.enum(['approved', 'denied']);
export type OwnerVerdict = z.infer<typeof verdictSchema>;

/** What a host tells the relay about a request, besides its text. Requests that an earlier version stored have none. */
export const approvalDetailsSchema = z.object({
  kind: approvalKindSchema,
  directory: z.string(),
  /** As the agent got it, so that a later edit cannot make it look harmless. */
  request: z.string().max(MAX_REQUEST_LENGTH).nullable(),
  workflow: z.string().nullable(),
  /** What "always" would save. Null for a rule of the request's exact text. */
  rule: ruleSchema.nullable(),
});
export type ApprovalDetails = z.infer<typeof approvalDetailsSchema>;

export const approvalSchema = z.object({
  id: hex64,
  agent: z.string(),
  delivery: hex64,
  kind: approvalKindSchema,
  command: z.string().describe('Exactly what the agent wants to run, or the host that it wants to connect to.'),
  directory: z.string().nullable().describe('Where the agent is working.'),
  requestedBy: z.string().describe('The handle of the member whose request the agent is working on.'),
  origin: z.string().describe('The handle of the person who started the chain.'),
  displayNames,
  where: z.string().describe('Where the request was made: "#name", "a DM", "a Solo chat" or "a private channel".'),
  workflow: z.string().nullable().describe('The workflow that wrote the request, if one did.'),
  external: externalSourceSchema.nullable().describe('If the chain began with text that nobody signed: its source.'),
  request: z.string().nullable().describe("The request's text, as the agent got it."),
  message: hex64.nullable().describe("The request's message, if you may read it."),
  rule: ruleSchema.describe('The rule that "always" would save.'),
  since: z.number(),
  deniedAt: z.number().describe('When it is denied if nobody decides.'),
});
export type ApprovalView = z.infer<typeof approvalSchema>;

/** Who asked, and where: "builder in #general, for bo". */
export function describeRequester({ requestedBy, origin, where, workflow, external }: ApprovalView): string {
  const who = workflow === null ? requestedBy : `${requestedBy}'s workflow ${workflow}`;
  const mark = external ? ` (external: it began with ${SOURCE_NAMES[external]})` : '';
  return `${who} in ${where}${origin === requestedBy ? '' : `, for ${origin}`}${mark}`;
}

/** What approving a connection once allows. */
export const CONNECTION_SCOPE = 'connections to this host until this turn ends';
