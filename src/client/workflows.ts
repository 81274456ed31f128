// Saves, runs and deletes workflows. Shared by the CLI, the MCP tools and the web app.
import { randomUuid } from '../protocol/keys.ts';
import { Kind } from '../protocol/kinds.ts';
import { deletion } from '../protocol/templates.ts';
import { SECOND } from '../protocol/time.ts';
import { type RunView, runWorkflow, saveWorkflow, type WorkflowView } from '../protocol/workflows.ts';
import type { Wilco } from './wilco.ts';

export type SavedWorkflow = WorkflowView & { replaced: boolean; warnings: string[] };

const RUN_TIMEOUT_MS = 10 * SECOND;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, Math.max(0, ms)));

/** Replaces `editing` or, without that, the caller's workflow with the same name in that channel. */
export async function save(wilco: Wilco, ref: string, source: string, editing?: WorkflowView): Promise<SavedWorkflow> {
  const { id: channel } = await wilco.channel(ref);
  const before = editing ?? (await wilco.call('workflows.draft', { channel, source })).replaces;
  // Of two versions from the same second, the relay keeps the one with the lower id (NIP-01).
  if (before) await sleep(before.savedAt + 1.1 * SECOND - wilco.now());
  const id = before?.id ?? randomUuid();
  const { warnings } = await wilco.publish(saveWorkflow(id, channel, source));
  return { ...(await wilco.call('workflows.get', { workflow: id })), replaced: before !== null, warnings };
}

/** Resolves once the run has ended or reached a delay. */
export async function run(wilco: Wilco, { id: workflow }: WorkflowView, body?: string): Promise<RunView | undefined> {
  const { id } = await wilco.publish(runWorkflow(workflow, body));
  for (const giveUpAt = Date.now() + RUN_TIMEOUT_MS; ; await sleep(SECOND / 10)) {
    const found = (await wilco.call('workflows.runs', { workflow })).find((each) => each.id === id);
    if (found?.state !== 'pending' || Date.now() > giveUpAt) return found;
  }
}

/** Deleting someone else's workflow takes a moderator's deletion, as for a message. */
export async function remove(wilco: Wilco, { channel, event, author }: WorkflowView): Promise<void> {
  const isOwn = (await wilco.call('me', {})).me.name === author;
  await wilco.publish({ ...deletion(channel, event), kind: isOwn ? Kind.deletion : Kind.moderatorDeletion });
}
