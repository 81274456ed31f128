// Runs the owner's commands that decide a request for approval, and that list, add and remove an agent's rules.

import type { RulesFile } from '../../home/rules.ts';
import { readDecision } from '../../protocol/control.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { shellQuote } from '../../protocol/explain.ts';
import { MAX_RESULT_LENGTH } from '../../protocol/host-operations.ts';
import { isLoopbackHost, splitHostPattern } from '../../protocol/network-hosts.ts';
import {
  exactRule,
  MAX_PATTERN_LENGTH,
  type Rule,
  type RulesPage,
  type RuleView,
  ruleId,
  ruleSchema,
} from '../../protocol/rules.ts';
import type { StoredValue } from '../core/records.ts';
import { checkWrittenRule, ruleFor } from '../rules/match.ts';
import type { Command } from '../trust/verify.ts';
import { isPrivate } from '../turns/connections.ts';
import type { Job } from '../turns/job.ts';

type Store = StoredValue<RulesFile>;

const SEE_LOG = "See the host's log for the cause.";

const readRules = (store: Store): Rule[] => store.read()?.rules ?? [];

const toView = (rule: Rule): RuleView => ({
  id: ruleId(rule),
  ...rule,
  ...(rule.pattern.length > MAX_PATTERN_LENGTH && { pattern: rule.pattern.slice(0, MAX_PATTERN_LENGTH), isCut: true }),
});

/** Also approves the waiting requests that the rule allows. Returns false if the write failed. */
function saveRule(store: Store, jobs: Job[], rule: Rule): boolean {
  const [rules, id] = [readRules(store), ruleId(rule)];
  if (!rules.some((it) => ruleId(it) === id) && !store.write({ rules: [...rules, rule] })) return false;
  for (const { approvals } of jobs) approvals.approveBy(rule);
  return true;
}

export function decide(store: Store, jobs: Job[], { event, action }: Command): void {
  const decision = readDecision(event);
  const approvals = jobs.map((job) => job.approvals).find((it) => it.find(decision));
  const request = approvals?.find(decision);
  if (!approvals || !request)
    throw new WilcoError(
      'conflict',
      'That request is no longer pending. Run `wilco approvals` to list the pending requests.',
    );
  const isAlways = action === 'approve' && decision.always;
  // A decision that names no rule was made with only the request's text on the screen.
  const rule = decision.rule === undefined ? exactRule(request.command) : ruleFor(request);
  if (isAlways && decision.rule !== undefined && decision.rule !== ruleId(rule))
    throw new WilcoError('conflict', 'The rule that was shown is not the one that the host would save. Decide again.');

  approvals.decide(decision.request, action === 'approve' ? 'approved' : 'denied');
  if (isAlways && !saveRule(store, jobs, rule))
    throw new WilcoError('error', `The request is approved this once, but the rule could not be saved. ${SEE_LOG}`);
}

export function listRules(store: Store, offset: number): RulesPage {
  const rules: RuleView[] = [];
  let room = MAX_RESULT_LENGTH / 2;
  for (const view of readRules(store).slice(offset).map(toView)) {
    room -= JSON.stringify(view).length;
    if (room < 0) return { rules, next: offset + rules.length };
    rules.push(view);
  }
  return { rules, next: null };
}

/** A connection to a private address is never asked about, so no rule would be consulted. */
function checkNotPrivate({ kind, pattern }: Rule): void {
  const { host, port } = splitHostPattern(pattern);
  if (kind !== 'network' || !isPrivate(host)) return;
  const target = isLoopbackHost(host) && port === undefined ? `${host}:PORT` : pattern;
  const fix = `Allow it with \`wilco agents edit NAME --network ${shellQuote(target)}\`.`;
  throw new WilcoError('user_error', `A rule cannot open ${pattern}, which is a local or private address. ${fix}`);
}

export function addRule(store: Store, jobs: Job[], content: string): RuleView {
  const written = jsonOf(ruleSchema).safeParse(content);
  if (!written.success)
    throw new WilcoError('user_error', `The host cannot read the rule: ${firstIssue(written.error)}.`);
  checkNotPrivate(written.data);
  const rule = checkWrittenRule(written.data);
  // An address has many spellings, and only now has its usual one.
  checkNotPrivate(rule);
  if (!saveRule(store, jobs, rule)) throw new WilcoError('error', `The rule could not be saved. ${SEE_LOG}`);
  return toView(rule);
}

/** A rule that is already gone is not an error. */
export function removeRule(store: Store, id: string): void {
  const rules = readRules(store);
  const kept = rules.filter((rule) => ruleId(rule) !== id);
  if (kept.length < rules.length && !store.write({ rules: kept }))
    throw new WilcoError('error', `The rule could not be removed, and still applies. ${SEE_LOG}`);
}
