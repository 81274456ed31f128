// One attempt's approval requests that are waiting for the owner.
import { type ApprovalDetails, MAX_REQUEST_LENGTH } from '../../protocol/approvals.ts';
import type { Decision } from '../../protocol/control.ts';
import { digest } from '../../protocol/event.ts';
import { MAX_COMMAND_LENGTH, type Turn, type TurnReport } from '../../protocol/host-operations.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { Rule } from '../../protocol/rules.ts';
import { type ApprovalRequest, allows, ruleFor } from '../rules/match.ts';

/** The most that fit in a heartbeat. */
const MAX_PENDING = 20;
const CUT_MARK = '\n[The rest is left out. `wilco agents logs` has the whole prompt.]';

export type Verdict = 'approved' | 'denied' | 'denied, as nobody decided in time' | 'denied, as it cannot be shown';

interface Pending {
  request: ApprovalRequest;
  details: ApprovalDetails;
  resolve(verdict: Verdict): void;
}

function requestTextOf({ request, corrections }: Turn): string | null {
  if (!request) return null;
  const text = [request.text, ...corrections.map(({ from, text }) => `Correction from ${from}: ${text}`)].join('\n\n');
  return text.length > MAX_REQUEST_LENGTH ? text.slice(0, MAX_REQUEST_LENGTH - CUT_MARK.length) + CUT_MARK : text;
}

function detailsOf(request: ApprovalRequest, turn: Turn): ApprovalDetails {
  const rule = ruleFor(request);
  return {
    kind: request.kind,
    directory: request.directory,
    request: requestTextOf(turn),
    workflow: turn.request?.workflow?.name ?? null,
    rule: rule.kind === 'exact' ? null : rule,
  };
}

export class Approvals {
  readonly #pending = new Map<string, Pending>();
  /** A denied command stays denied, so a model cannot ask the owner twice. */
  readonly #denied = new Set<string>();

  report(): TurnReport['approvals'] {
    return [...this.#pending].map(([id, { request, details }]) => ({ id, command: request.command, details }));
  }

  async ask(request: ApprovalRequest, turn: Turn): Promise<Verdict> {
    if (this.#denied.has(request.command)) return 'denied';
    if (request.command.length > MAX_COMMAND_LENGTH || this.#pending.size >= MAX_PENDING)
      return 'denied, as it cannot be shown';
    const details = detailsOf(request, turn);
    return new Promise((resolve) => this.#pending.set(randomHex(32), { request, details, resolve }));
  }

  /** The request that a decision is about, if it is pending here and matches what the owner was shown. */
  find({ request: id, shown }: Decision): ApprovalRequest | undefined {
    const request = this.#pending.get(id)?.request;
    return request && digest(request.command) === shown ? request : undefined;
  }

  decide(id: string, verdict: Verdict): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    this.#pending.delete(id);
    if (verdict !== 'approved') this.#denied.add(pending.request.command);
    pending.resolve(verdict);
  }

  approveBy(rule: Rule): void {
    for (const [id, { request }] of this.#pending) if (allows(rule, request)) this.decide(id, 'approved');
  }

  denyAll(): void {
    for (const id of this.#pending.keys()) this.decide(id, 'denied');
  }
}
