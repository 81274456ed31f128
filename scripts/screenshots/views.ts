// Each view of the app: its path, what to do there first, and the text that shows that it has loaded.
import type { Page } from 'playwright-core';
import { paths } from '../../src/web/paths.ts';
import { messageRow } from '../../test/web/support/browser.ts';
import { button, composer } from '../../test/web/support/chat.ts';
import type { SampleIds } from './sample-data.ts';

export interface View {
  path: string;
  prepare?: (page: Page) => Promise<unknown>;
  shows: string | RegExp;
  only?: 'desktop' | 'phone';
}

const press =
  (name: string | RegExp) =>
  (page: Page): Promise<void> =>
    button(page, name).first().click();

const type = (keys: string) => async (page: Page) => {
  await page.getByRole('heading', { level: 1 }).waitFor();
  await page.keyboard.press(keys);
};

const openDeliveryHistory = (id: string) => (page: Page) =>
  messageRow(page, id).locator('[data-delivery] button').first().click();

async function editScout(page: Page): Promise<void> {
  await button(page, 'More for scout').click();
  await page.getByRole('menuitem', { name: 'Edit' }).click();
}

export function listViews(ids: SampleIds): Record<string, View> {
  const general = paths.channel(ids.general);
  const thread = paths.thread(ids.general, ids.thread);
  return {
    thread: { path: thread, shows: 'now the slow ones' },
    channel: { path: general, shows: 'now the slow ones' },
    release: { path: paths.channel(ids.release), shows: 'Always allow' },
    notice: { path: paths.thread(ids.general, ids.held), shows: 'The message for' },
    dm: { path: paths.dm('bo'), shows: 'after lunch' },
    'dm-with-an-agent': { path: paths.dm('scribe'), shows: 'Draft the announcement' },
    files: { path: paths.message(ids.withFiles), shows: 'release-notes.md' },
    room: { path: paths.channel(ids.room), shows: 'writing its client' },
    completion: { path: thread, prepare: (page) => page.locator('.thread textarea').fill('Ask @'), shows: 'builder' },
    warning: {
      path: paths.channel(ids.release),
      prepare: (page) => composer(page).fill('@fizz and @scribe?'),
      shows: 'fizz is',
    },
    why: { path: general, prepare: openDeliveryHistory(ids.held), shows: 'fizz was stopped' },
    chain: { path: paths.message(ids.chain), prepare: openDeliveryHistory(ids.chain), shows: 'smoke-test the build' },
    members: { path: paths.channel(ids.release), prepare: press(/^Details/), shows: 'Topic' },
    sidebar: { path: general, prepare: press('Open the sidebar'), shows: 'Direct messages', only: 'phone' },
    switcher: { path: paths.channels, prepare: type('Control+k'), shows: 'scribe' },
    help: { path: paths.channels, prepare: type('?'), shows: 'Keyboard shortcuts', only: 'desktop' },
    channels: { path: paths.channels, shows: 'ships on Thursday' },
    search: { path: paths.search('release'), shows: 'is cut' },
    'needs-you': { path: paths.needsYou, shows: 'git push origin' },
    agents: { path: paths.agents, shows: 'answers in' },
    agent: { path: paths.agent('scout'), shows: '1 answer' },
    memory: { path: paths.agent('scout'), prepare: press('Edit core'), shows: 'Text' },
    'agent-add': { path: paths.agents, prepare: press('Add an agent'), shows: 'Hermes' },
    'agent-edit': { path: paths.agents, prepare: editScout, shows: 'Who may ask' },
    workflows: { path: paths.workflows, shows: 'Morning summary' },
    workflow: { path: paths.workflow(ids.workflow), shows: 'send_message' },
    'workflow-new': { path: paths.workflows, prepare: press('New workflow'), shows: 'File' },
    settings: { path: paths.settings, shows: 'ntfy' },
    'notifier-add': { path: paths.settings, prepare: press('Add a notifier'), shows: 'Allow a private address' },
    huddle: { path: general, prepare: press(/ huddle/), shows: 'Mute' },
  };
}

/** These show the workspace of `createSampleTasks`. */
export const TASK_VIEWS: Record<string, View> = {
  tasks: { path: paths.tasks(), shows: 'Review and land' },
  usage: { path: paths.usage, shows: 'Fix the flaky retry test' },
};
