import { AGENT_HEADER, type Turn } from '../../src/protocol/host-operations.ts';
import type { PlanItem, Step } from '../../src/protocol/steps.ts';
import type { ManualHost } from '../support/manual-host.ts';

export const step = (fields: Partial<Step> = {}): Step => ({
  index: 0,
  version: 1,
  kind: 'command',
  status: 'done',
  title: 'a step',
  input: '',
  output: '',
  diff: null,
  isCut: false,
  isPrivate: false,
  ...fields,
});

/** Reports steps as a host does. By default they are numbered in order. */
export function reportSteps(host: ManualHost, turn: Turn, given: Array<Partial<Step>>, plan: PlanItem[] = []) {
  const steps = given.map((fields, index) => step({ index, version: index + 1, ...fields }));
  const version = Math.max(1, ...steps.map((it) => it.version));
  const progress = { version, plan, toolCalls: steps.length, failed: 0, leftOut: 0 };
  const { delivery, attempt, agent } = turn;
  return host.call('steps', { delivery, attempt, progress, steps }, { [AGENT_HEADER]: agent });
}
