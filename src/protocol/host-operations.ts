// The operations that only hosts call: `POST /internal/<name>`. The compatibility promise does not cover them.

import { z } from 'zod';
import { draftSchema, MAX_TOOL_LENGTH } from './activity.ts';
import { respondToSchema } from './agent-settings.ts';
import { approvalDetailsSchema } from './approvals.ts';
import { authTagSchema } from './attestation.ts';
import { chatReportSchema, chatsReplySchema } from './chat-reports.ts';
import { actionSchema } from './control.ts';
import { purposeSchema, stateSchema } from './delivery.ts';
import { errorReasonSchema } from './errors.ts';
import { eventSchema, hex64 } from './event.ts';
import { externalSourceSchema } from './external.ts';
import { attachmentSchema } from './files.ts';
import { elapsedMsSchema, lastOfEach, numberUpTo } from './host-reports.ts';
import { hostTaskOperations } from './host-task-operations.ts';
import { keyHistorySchema } from './key-history.ts';
import { turnKey } from './message-tags.ts';
import type { OperationSignature } from './operations/definition.ts';
import { findExceededLimit, questionLimits, questionSchema } from './questions.ts';
import { agentSchema, channelSchema, confinementSchema, messageSchema, usageSchema } from './shapes.ts';
import { stepLimits, stepSchema, turnProgressSchema } from './steps.ts';

import { automaticTurnSchema } from './tasks.ts';
import { turnUsageLimits, turnUsageSchema } from './usage.ts';

/** Core memory has one address for each key that the agent's owner has had. */
export const MAX_CORE_ADDRESSES = 10;

export const INTERNAL_PATH = '/internal';
/** Increase this with any change to this file that an older relay or host would misread. */
export const INTERNAL_VERSION = 2;
export const VERSION_HEADER = 'wilco-internal';
/** With this header a host calls an operation as one of its agents, and the gate checks that agent's rights. */
export const AGENT_HEADER = 'wilco-agent';
/** Lists the deliveries of the turns that a call may come from. The call reads only what their origins may read too. */
export const TURN_HEADER = 'wilco-turn';

export const MAX_DETAIL_LENGTH = 4000;
export const MAX_COMMAND_LENGTH = 100_000;
export const MAX_RESULT_LENGTH = 200_000;
const detail = z.string().max(MAX_DETAIL_LENGTH);
const turnRef = z.object({ delivery: hex64, attempt: z.int().positive() });
/** Left out unless the runtime has been given work in this attempt. */
const turnUsage = turnUsageSchema.optional();

const dailyUsage = usageSchema.extend({
  tokens: numberUpTo(turnUsageLimits.tokens).nullable(),
  costUsd: numberUpTo(turnUsageLimits.costUsd).nullable(),
});

/** The status of an agent's runtime. An agent that is left out of the heartbeat is asleep. */
const runtimeReport = z.object({
  agent: hex64,
  status: z.enum(['asleep', 'starting', 'running']),
  pid: z.int().nullable(),
  /** While this is set, the agent's work is held and none is handed out. */
  hold: z
    .object({
      reason: z.enum(['crashed', 'login', 'quota']),
      until: z.number().nullable(),
      /**
       * Whether the hold is known to end at `until`. If not, `until` is only the next try, and does not delay expiry.
       */
      resets: z.boolean().default(false),
      detail,
      /** Set if what cannot start is the sandbox. */
      cause: z.literal('sandbox').optional(),
    })
    .nullable(),
  restarts: z.int().default(0),
  usage: dailyUsage.nullable().default(null),
  /** The runtime's last error that is not part of a turn's outcome, such as a crash while idle. */
  error: detail.nullable().default(null),
});
export type RuntimeReport = z.output<typeof runtimeReport>;

const shownQuestion = questionSchema.refine((it) => findExceededLimit(it) === null, 'The question is too large');

const turnReport = turnRef.extend({
  /** Time since the last output, not counting time when the host was asleep or frozen. */
  quietMs: elapsedMsSchema,
  /** The title of the running tool. An exec command counts as a tool. */
  tool: z.string().max(MAX_TOOL_LENGTH).nullable(),
  /** While an exec agent's command runs: for how long, without its waits for approval. */
  commandMs: elapsedMsSchema.optional(),
  /** The requests that wait for the owner. Each id is random. A command is never truncated: a longer one is denied. */
  approvals: z
    .array(
      z.object({ id: hex64, command: z.string().max(MAX_COMMAND_LENGTH), details: approvalDetailsSchema.optional() }),
    )
    .max(20),
  /** Set while a turn in a worktree of its own waits for a person, so that another turn may start. */
  yieldsSlot: z.boolean().optional(),
  /** The runtime's questions that wait for a person. Each id is random. */
  questions: z
    .array(z.object({ id: hex64, question: shownQuestion }))
    .max(questionLimits.perTurn)
    .optional(),
  /** So that the turn is counted even if its host dies. */
  usage: turnUsage,
});
export type TurnReport = z.infer<typeof turnReport>;

export const MAX_REPORTED_FOLLOW_UPS = 1000;
export const followUpReportSchema = z.object({ id: z.string().max(64), delivery: hex64 });
export type FollowUpReport = z.infer<typeof followUpReportSchema>;

const activityReport = turnReport
  .omit({ approvals: true, questions: true, yieldsSlot: true, usage: true })
  .extend({ draft: draftSchema });
export type ActivityReport = z.infer<typeof activityReport>;

/** A signed event with its agent's attestation or its token's grant, so that the host need not trust the relay. */
const proof = z.object({ event: eventSchema, authTag: authTagSchema.nullable(), grant: eventSchema.optional() });
export type Proof = z.infer<typeof proof>;

/** The histories of those signers, other than the host's owner, who have replaced a key. The host verifies them. */
const keyHistories = z.array(keyHistorySchema).optional();

/** Left out if there are no files. */
const files = z.array(attachmentSchema).optional();

/** Set on an external chain's work, and on the messages that its workflows post. */
const external = externalSourceSchema.optional();

const turnMessage = z.object({
  id: hex64,
  from: z.string(),
  pubkey: hex64,
  text: z.string(),
  at: z.number(),
  files,
  external,
  removedMentions: z.array(z.string()).optional(),
});
export type TurnMessage = z.infer<typeof turnMessage>;

/** The workflow step that wrote a message, and the values in that message that come from no signed event. */
const workflowStep = z.object({ name: z.string(), step: z.string(), values: z.record(z.string(), z.string()) });
export type WorkflowStepInfo = z.infer<typeof workflowStep>;

/** With `workflow`, the proofs are the author's workflow and the event that triggered it, if any. */
const request = turnMessage.extend({ delivery: hex64, proofs: z.array(proof), workflow: workflowStep.optional() });

const result = z.object({
  from: z.string(),
  ask: hex64,
  state: stateSchema,
  reason: z.string().nullable(),
  explanation: z.string(),
  answer: z.string().nullable(),
  files,
});
export type AskResult = z.infer<typeof result>;

const turn = turnRef.extend({
  agent: hex64,
  /** An earlier attempt started, so part of the work may be done already. */
  repeated: z.boolean(),
  /** The session's channel and thread, where the final message belongs. */
  channel: channelSchema,
  thread: hex64,
  task: hex64,
  /** Changes with each `!rotate` in the thread. A session started with another value must not be reused. */
  rotation: z.int(),
  /**
   * The ask that this turn's final message answers. In a turn woken by results it is the ask that was delegated, or
   * null if there is none. Joining the contents of its `proofs` gives its text.
   */
  request: request.nullable(),
  /** Asks sent with `--now`, which interrupted the previous turn. The final message answers them too. */
  corrections: z.array(request),
  /** The owner's consent to run this request although its author or origin is not allowed. See `isConsent`. */
  consent: eventSchema.nullable(),
  /** The outcomes of the agent's own asks. Empty unless results woke the turn. */
  results: z.array(result),
  /** The outcomes that earlier turns on this request have read, for a runtime that does not remember them. */
  earlierResults: z.array(result),
  /** The handles of the members whose answers are still to come. */
  waitsFor: z.array(z.string()),
  /** The thread's other messages before the one that woke the turn, oldest first: the root, and the newest that fit. */
  context: z.array(turnMessage),
  contextIsCut: z.boolean(),
  /** The person who started the chain, and the event that started it, which they or their agent signed. */
  origin: z.object({ name: z.string(), pubkey: hex64, proof: proof.nullable() }),
  keyHistories,
  /** The authors of the workflows in the chain, and whoever triggered them. */
  parties: z.array(hex64).optional(),
  /** Whether anyone besides the origin and their agents had a say: through a workflow, or in an ask now closed. */
  isShared: z.boolean().optional(),
  external,
  /** An answer that was refused and is now to be posted again, without running the runtime. */
  refusedAnswer: z.string().nullable(),
  /** Set if the turn sends no prompt, and posts the follow-up that the host reported under this id. */
  followUp: z.string().optional(),
  automatic: automaticTurnSchema.optional(),
  /** Whether a pull request's feedback has gone to the agent in this thread, so that its session may hold that text. */
  followsFeedback: z.boolean().optional(),
  /** The agent's memory under the `d` tags that the heartbeat gave in `coreMemory`, in the order in which it was stored. */
  coreMemory: z.object({ addresses: z.array(hex64), events: z.array(eventSchema), readAt: z.number() }).optional(),
});
export type Turn = z.infer<typeof turn>;

const turnOutcome = z.discriminatedUnion('type', [
  /** Asks forwarded to Solo chats, then the parts of the final message. No events means that the turn was empty. */
  z.object({ type: z.literal('final'), events: z.array(eventSchema).max(200) }),
  /** The runtime failed. Without `retry` the delivery fails at once. */
  z.object({ type: z.literal('error'), detail, retry: z.boolean() }),
  /** The host gave the turn back without it failing. This does not use up an attempt. */
  z.object({ type: z.literal('released') }),
  /** The host's own check of the author and the origin failed. */
  z.object({ type: z.literal('declined'), detail }),
  /** The relay refused the final message. It keeps `text` for the owner and for `retry`. */
  z.object({ type: z.literal('refused'), detail, reason: errorReasonSchema.optional(), text: z.string() }),
]);
export type TurnOutcome = z.infer<typeof turnOutcome>;

export const hostOperations = {
  ...hostTaskOperations,
  heartbeat: {
    summary: 'Renew the lease, report everything that is running, and claim work. A host sends one at a time.',
    input: z.object({
      /** Random for each run of the host's process. */
      instance: z.string().regex(/^[0-9a-f]{32}$/),
      /** The instance that previously ran in this home. Its lease ends at once. */
      replaces: z.string().nullable(),
      /** Increases with each heartbeat, so that a heartbeat that arrives late is ignored. */
      beat: z.int().positive(),
      /** `draining` claims nothing; `goodbye` ends the lease. */
      mode: z.enum(['working', 'draining', 'goodbye']),
      /** The `directoryVersion` of the last reply. */
      directoryVersion: z.int().nullable(),
      /** The key that the host obeys. */
      ownerKey: hex64.optional(),
      runtimes: z.array(runtimeReport),
      /** By agent, after each reply that lists the agents, and otherwise null. A host without sandboxes leaves it out. */
      confinement: z.record(hex64, confinementSchema).nullish(),
      /** For each agent that is awake: the `d` tags of its core memory. Its turns then bring it along, to save a request. */
      coreMemory: z.record(hex64, z.array(hex64).max(MAX_CORE_ADDRESSES)).default({}),
      /** Every turn that was handed out and that `finish` has not confirmed, including turns in the outbox. */
      turns: z.array(turnReport).overwrite(lastOfEach((it) => turnKey(it))),
      /** Every chat on this host. A chat that is missing here has left. */
      chats: z
        .array(chatReportSchema)
        .overwrite(lastOfEach(({ agent }) => agent))
        .default([]),
      /** What runtimes have done by themselves since the turns of these deliveries. Each is repeated until it is closed. */
      followUps: z.array(followUpReportSchema).max(MAX_REPORTED_FOLLOW_UPS).default([]),
      commandsDone: z.array(
        z.object({ id: hex64, error: detail.nullable(), result: z.string().max(MAX_RESULT_LENGTH).optional() }),
      ),
    }),
    output: z.object({
      leaseMs: z.number(),
      directoryVersion: z.int(),
      /** The agents placed on this host, or null if `directoryVersion` is unchanged. */
      agents: z.array(z.object({ pubkey: hex64, name: z.string(), stopped: z.boolean() })).nullable(),
      /** Left out if `directoryVersion` is unchanged. */
      ownerHistory: keyHistorySchema.optional(),
      /** Turns to start. If a reply is lost, its turns are handed out again with the same attempt. */
      turns: z.array(turn),
      /** Reported turns that are no longer claimed. The host ends them, and need not report an outcome. */
      stop: z.array(turnRef),
      /** Reported approval requests and questions that nobody decided or answered in time. */
      denied: z.array(hex64),
      /** Reported follow-ups that are posted, or no longer wanted. */
      closedFollowUps: z.array(z.string()),
      /** Sent until they are reported done. `target` is an agent or this host; `authTag` is the signer's. */
      commands: z.array(proof.extend({ target: hex64, action: actionSchema, keyHistories })),
      chats: chatsReplySchema,
    }),
  },
  owner: {
    summary: "Read the key history of the host's owner.",
    input: z.object({}),
    output: z.object({
      name: z.string(),
      history: keyHistorySchema,
      /** Oldest first. `by` made the link, and is null for a shell on the relay's machine. */
      resets: z.array(z.object({ key: hex64, at: z.number(), by: z.string().nullable() })),
    }),
  },
  confirmKey: {
    summary: 'Report that the host now obeys this key, without waiting for it to run.',
    input: z.object({ ownerKey: hex64 }),
    output: z.object({}),
  },
  activity: {
    summary: 'Send the live activity of running turns to their subscribers. Nothing is stored.',
    input: z.object({ turns: z.array(activityReport).overwrite(lastOfEach((it) => turnKey(it))) }),
    output: z.object({}),
  },
  steps: {
    summary: "Save a turn's plan and changed steps, as its agent. Safe to repeat, and accepted after the turn too.",
    input: turnRef.extend({ progress: turnProgressSchema, steps: z.array(stepSchema).max(stepLimits.stepsPerTurn) }),
    output: z.object({}),
  },
  finish: {
    summary:
      'End a turn, as its agent. The call is atomic and safe to repeat. ' +
      'A `conflict` means that the outcome is no longer wanted: the delivery was answered, cancelled or taken over. ' +
      'The usage is recorded even then.',
    input: turnRef.extend({ outcome: turnOutcome, usage: turnUsage }),
    output: z.object({}),
  },
  unread: {
    summary: "List a chat's oldest unread deliveries, as that chat. This changes nothing.",
    input: z.object({}),
    output: z.object({
      waiting: z.array(
        z.object({
          delivery: hex64,
          purpose: purposeSchema,
          /** For a result: the answer, or else the ask that got none. */
          message: messageSchema,
          /** The name of the message's channel. */
          room: z.string(),
          origin: hex64,
          parties: turn.shape.parties,
          external,
          /** For an ask: everything that the host needs to verify it. */
          turn: turn.nullable(),
          outcome: z.object({ to: z.string(), state: stateSchema, explanation: z.string() }).nullable(),
          /** For a result: the chat's own delivery that waited for it. */
          work: hex64.nullable(),
        }),
      ),
      more: z.int(),
    }),
  },
  place: {
    summary: "Admit an agent of the host's owner, or an existing one by its key, and place it on this host.",
    input: z.object({
      /** The agent's own signed kind 0, with its name and the owner's auth tag. */
      profile: eventSchema,
      respondTo: respondToSchema,
      parallel: z.int().min(1).max(64),
      confinement: confinementSchema.optional(),
    }),
    output: agentSchema,
  },
} as const satisfies Record<string, OperationSignature>;

export type HostOperationName = keyof typeof hostOperations;
export type HostInput<Name extends HostOperationName> = z.input<(typeof hostOperations)[Name]['input']>;
export type HostOutput<Name extends HostOperationName> = z.output<(typeof hostOperations)[Name]['output']>;

export type RuntimeHold = NonNullable<RuntimeReport['hold']>;
