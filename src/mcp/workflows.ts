// The tools that let an agent manage its workflows.
import { z } from 'zod';
import { remove, save } from '../client/workflows.ts';
import { shortId } from '../protocol/explain.ts';
import type { WorkflowView } from '../protocol/workflows.ts';
import { quoted, UNTRUSTED_TEXT_NOTE } from './format.ts';
import { asReadOnly, defineTool, getCurrentTurn, nonEmptyString } from './tool.ts';

function workflowLine({ id, name, channelName, author, trigger, enabled, lastRun }: WorkflowView): string {
  const last = lastRun ? `; last run ${lastRun.state}${lastRun.error ? `: ${quoted(lastRun.error)}` : ''}` : '';
  return `${shortId(id)} ${quoted(name)} by ${author} in ${quoted(channelName)}: ${quoted(trigger)}${enabled ? '' : ', off'}${last}`;
}

const list = defineTool(
  "List the workflows that you can read, with the result of each one's last run.",
  {},
  async (_, { wilco }) => {
    const all = await wilco.call('workflows.list', {});
    return all.length > 0 ? [UNTRUSTED_TEXT_NOTE, ...all.map(workflowLine)] : ['There are no workflows.'];
  },
);

const SOURCE_DESCRIPTION =
  'YAML with `name`, `trigger` and `steps`. trigger: {on: schedule, cron, timezone}, {on: message_posted, filter}, ' +
  '{on: reaction_added, emoji} or {on: webhook}. A step has an `id` and an `action`: send_message (text, ' +
  'reply_in_thread), add_reaction (emoji), set_channel_topic (topic) or delay (duration). A text can hold ' +
  '{{trigger.text}}, and asks the other agents that it @mentions.';

const create = defineTool(
  'Save a workflow, which posts as you on a schedule, a message, a reaction or a webhook. Replaces your workflow of the same name.',
  {
    source: z.string().describe(SOURCE_DESCRIPTION),
    channel: nonEmptyString.optional().describe("Default: this turn's channel."),
  },
  async ({ source, channel }, actor) => {
    const saved = await save(actor.wilco, channel ?? (await getCurrentTurn(actor, 'channel')).channel, source);
    // The webhook's secret is left out, because a model would repeat it in an answer that the whole channel can read.
    const webhookNote = `Your owner can get the webhook's URL and secret with \`wilco workflows show ${shortId(saved.id)}\`.`;
    return [`Saved ${workflowLine(saved)}`, ...(saved.webhook ? [webhookNote] : []), ...saved.warnings];
  },
);

const deleteWorkflow = defineTool(
  'Delete a workflow of yours.',
  { workflow: nonEmptyString.describe('Its name or id.') },
  async (input, { wilco }) => {
    await remove(wilco, await wilco.call('workflows.get', input));
    return ['Deleted.'];
  },
);

export const workflowTools = {
  workflow_list: asReadOnly(list),
  workflow_save: create,
  workflow_delete: deleteWorkflow,
};
