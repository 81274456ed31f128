// Follows one stretch of a session's work for a turn: its updates, and its requests for permission.
import type {
  RequestPermissionOutcome,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { isSandboxed } from '../../../home/agents.ts';
import { SECOND } from '../../../protocol/time.ts';
import { sleep } from '../../core/clock.ts';
import type { ApprovalRequest } from '../../rules/match.ts';
import { isGranted, isGrantedInSandbox, mayActUnasked, selectPermissionOption } from '../permissions.ts';
import type { RuntimeDeps } from '../process/process.ts';
import type { TurnControl } from '../runtime.ts';
import { toApprovalRequest } from './approval-request.ts';
import { toOneLine } from './errors.ts';
import { askToApprovePlan, lacksPlan } from './questions.ts';
import { isFromSubagent } from './quirks.ts';
import { recordTotalCost, type Session } from './session-record.ts';
import { StepReader } from './steps.ts';
import { Transcript, type TranscriptOptions } from './transcript.ts';

/** Without its plan, the request is then put to the owner like any other. */
const PLAN_TIMEOUT_MS = 5 * SECOND;
const PLAN_POLL_MS = 20;

export interface ListenerOptions extends TranscriptOptions {
  session: Session;
  saveSession?(): void;
  /** The folder of the files that were sent in the thread. */
  folder?: string;
}

export class Listener {
  readonly control: TurnControl;
  readonly options: ListenerOptions;
  readonly transcript: Transcript;
  /** The last command that the owner denied. */
  denied: string | undefined;
  readonly #deps: RuntimeDeps;
  readonly #steps: StepReader;
  /** OpenCode asks twice about some calls, but the owner should be asked only once. */
  #approved: { toolCallId: string; command: string } | undefined;
  #unread: { count: number; first: string } | undefined;

  constructor(deps: RuntimeDeps, control: TurnControl, options: ListenerOptions, steps = new StepReader(control)) {
    this.#deps = deps;
    this.control = control;
    this.options = options;
    this.#steps = steps;
    this.transcript = new Transcript(control, options);
  }

  onUpdate(update: SessionUpdate): void {
    this.transcript.add(update);
    this.#steps.add(update);
    this.control.onProgress(this.transcript.tool, this.transcript.draft);
  }

  countUnread(text: string): void {
    this.#unread ??= { count: 0, first: toOneLine(text) };
    this.#unread.count++;
  }

  async decide({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionOutcome> {
    const { control, transcript } = this;
    if (this.options.quirks.sendsPlanLate) await this.#waitForPlan(toolCall);
    if (control.signal.aborted) return { outcome: 'cancelled' };
    const call = transcript.mergeToolCall(toolCall);
    // Gemini does not announce a call that it asks about.
    if (!isFromSubagent(call)) transcript.endRemark();
    const isPlanApproved = await askToApprovePlan(call, control);
    if (isPlanApproved !== undefined) return selectPermissionOption(options, isPlanApproved);

    const { session, quirks } = this.options;
    const servers = Object.keys(this.#deps.agent.mcpServers);
    const request = toApprovalRequest(call, {
      cwd: session.cwd,
      servers,
      quirks,
      isSandboxed: isSandboxed(this.#deps.agent),
    });
    if (quirks.startsUnaskedWork?.(call) && !mayActUnasked(this.#deps.agent)) {
      control.note('session', 'refused a subagent, which would act without asking');
      return selectPermissionOption(options, false);
    }
    if (this.#isGranted(call, request)) return selectPermissionOption(options, true);

    const { command } = request;
    if (this.#approved?.toolCallId === call.toolCallId && this.#approved.command === command) {
      this.#approved = undefined;
      return selectPermissionOption(options, true);
    }
    const approved = await control.approve(request);
    if (control.signal.aborted) return { outcome: 'cancelled' };
    if (approved) this.#approved = { toolCallId: call.toolCallId, command };
    else {
      this.denied = command;
      transcript.forgetEarlierText();
      transcript.markDenied(call.toolCallId);
    }
    return selectPermissionOption(options, approved);
  }

  /** Called once, when the work has ended in any way. */
  close(): void {
    const { control, transcript } = this;
    transcript.showAsides();
    if (this.#unread) {
      const { count, first } = this.#unread;
      control.note('session', `lines of output that Wilco could not use: ${count}. The first: ${first}`);
    }
  }

  /** Reports what the session's total has grown by. A cost that is not reported here is part of the next report. */
  reportCost(): void {
    const { session, saveSession } = this.options;
    const total = this.transcript.costUsd;
    // Claude may report zero for a turn that failed, and then go on from its real total.
    if (total === null || total < 0 || (total === 0 && session.costUsd > 0)) return;
    this.control.onUsage({ costUsd: recordTotalCost(session, total) });
    saveSession?.();
  }

  async #waitForPlan(toolCall: ToolCallUpdate): Promise<void> {
    const [{ clock }, { signal }] = [this.#deps, this.control];
    const deadline = clock.now() + PLAN_TIMEOUT_MS;
    while (lacksPlan(this.transcript.mergeToolCall(toolCall)) && clock.now() < deadline && !signal.aborted)
      await sleep(clock, PLAN_POLL_MS, signal);
  }

  #isGranted(call: ToolCallUpdate, { kind, subject }: ApprovalRequest): boolean {
    const { agent, home, log } = this.#deps;
    const { session, folder } = this.options;
    if (isSandboxed(agent)) {
      // A runtime that Wilco does not know may not say which server a tool is from.
      const isUnnamed = Object.keys(agent.mcpServers).length > 0 && (call.kind ?? 'other') === 'other';
      return isGrantedInSandbox(call, agent.allow, kind === 'tool' && (subject !== undefined || isUnnamed));
    }
    try {
      return isGranted(call, { allow: agent.allow, cwd: session.cwd, home: home.dir, received: folder });
    } catch (err) {
      log.warn({ err, tool: call.title }, 'Cannot resolve the path of a tool call, so it needs approval.');
      return false;
    }
  }
}
