import { type Clock, shortId } from '../../protocol/explain.ts';
import { formatWorkflowChannel, type RunView, type WorkflowView } from '../../protocol/workflows.ts';
import { paint } from '../output.ts';
import { headings, indent, table } from './layout.ts';

function formatTrigger({ enabled, trigger, nextAt }: WorkflowView, clock: Clock): string {
  if (!enabled) return `${trigger}, switched off`;
  return nextAt === null ? trigger : `${trigger}, next at ${clock.format(nextAt)}`;
}

function formatOutcome({ state, error, until }: RunView, clock: Clock): string {
  if (until !== null) return `waiting until ${clock.format(until)}`;
  const text = error ? `${state}: ${error}` : state;
  return state === 'failed' ? paint('red', text) : text;
}

export function workflowLines(workflow: WorkflowView, clock: Clock, prefix = ''): string[] {
  const { name, id, webhook } = workflow;
  const curlExample = webhook && `curl -H 'x-webhook-secret: ${webhook.secret}' -d '{}' ${webhook.url}`;
  return [
    `${prefix}${paint('bold', name)} (${shortId(id)}) in ${formatWorkflowChannel(workflow)}: ${formatTrigger(workflow, clock)}.`,
    ...indent(curlExample ?? []),
  ];
}

export const workflowTable = (all: WorkflowView[], clock: Clock): string[] =>
  table([
    headings('ID', 'NAME', 'CHANNEL', 'AUTHOR', 'TRIGGER', 'LAST RUN'),
    ...all.map((it) => [
      shortId(it.id),
      it.name,
      formatWorkflowChannel(it),
      it.author,
      formatTrigger(it, clock),
      it.lastRun ? `${clock.format(it.lastRun.at)}, ${formatOutcome(it.lastRun, clock)}` : '',
    ]),
  ]);

export const runTable = (runs: RunView[], clock: Clock): string[] =>
  table([
    headings('STARTED', 'BY', 'POSTED', 'STATE'),
    ...runs.map((run) => [
      clock.format(run.at),
      run.trigger,
      run.messages.map(shortId).join(' '),
      formatOutcome(run, clock),
    ]),
  ]);

export const failedWorkflowLines = (failing: WorkflowView[]): string[] =>
  failing.flatMap(({ name, id, lastRun }) => [
    `The workflow ${paint('bold', name)} has failed. Run \`wilco workflows runs ${shortId(id)}\` to see its runs.`,
    ...indent(lastRun?.error ?? []),
  ]);
