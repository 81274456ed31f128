import { type Clock, shortId } from '../../protocol/explain.ts';
import { placeOf, type RunView, type WorkflowView } from '../../protocol/workflows.ts';
import { paint } from '../output.ts';
import { headings, indent, table } from './layout.ts';

function triggerOf({ enabled, trigger, nextAt }: WorkflowView, clock: Clock): string {
  if (!enabled) return `${trigger}, switched off`;
  return nextAt === null ? trigger : `${trigger}, next at ${clock.format(nextAt)}`;
}

function outcomeOf({ state, error, until }: RunView, clock: Clock): string {
  if (until !== null) return `waiting until ${clock.format(until)}`;
  const words = error ? `${state}: ${error}` : state;
  return state === 'failed' ? paint('red', words) : words;
}

export function workflowLines(workflow: WorkflowView, clock: Clock, lead = ''): string[] {
  const { name, id, webhook } = workflow;
  const call = webhook && `curl -H 'x-webhook-secret: ${webhook.secret}' -d '{}' ${webhook.url}`;
  return [
    `${lead}${paint('bold', name)} (${shortId(id)}) in ${placeOf(workflow)}: ${triggerOf(workflow, clock)}.`,
    ...indent(call ?? []),
  ];
}

export const workflowTable = (all: WorkflowView[], clock: Clock): string[] =>
  table([
    headings('ID', 'NAME', 'CHANNEL', 'AUTHOR', 'TRIGGER', 'LAST RUN'),
    ...all.map((it) => [
      ...[shortId(it.id), it.name, placeOf(it), it.author, triggerOf(it, clock)],
      it.lastRun ? `${clock.format(it.lastRun.at)}, ${outcomeOf(it.lastRun, clock)}` : '',
    ]),
  ]);

export const runTable = (runs: RunView[], clock: Clock): string[] =>
  table([
    headings('BEGAN', 'BY', 'POSTED', 'STATE'),
    ...runs.map((run) => [
      clock.format(run.at),
      run.trigger,
      run.messages.map(shortId).join(' '),
      outcomeOf(run, clock),
    ]),
  ]);

export const failureLines = (failing: WorkflowView[]): string[] =>
  failing.flatMap(({ name, id, lastRun }) => [
    `The workflow ${paint('bold', name)} has failed. \`wilco workflows runs ${shortId(id)}\` shows its runs.`,
    ...indent(lastRun?.error ?? []),
  ]);
