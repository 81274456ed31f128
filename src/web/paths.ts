import type { DiffScope } from '../protocol/diffs.ts';

/** The history state of a link to the review page, which tells it that Back leads to where the user came from. */
export const CAN_GO_BACK = { canGoBack: true };

type Query = Record<string, string | undefined>;

/** Empty values are left out. */
function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return search.size > 0 ? `${path}?${search}` : path;
}

/** The app's URL paths. People save links, so add new paths but never change existing ones. */
export const paths = {
  welcome: '/welcome',
  needsYou: '/needs-you',
  agents: '/agents',
  agent: (name: string): string => `/agents/${name}`,
  channels: '/channels',
  channel: (id: string): string => `/c/${id}`,
  thread: (channel: string, root: string): string => `/c/${channel}/${root}`,
  /** Redirects to the message in its channel and thread. */
  message: (id: string): string => `/m/${id}`,
  /** Redirects to the DM with a handle, creating the DM if needed. */
  dm: (name: string): string => `/dm/${name}`,
  /** `query` has the filters. */
  tasks: (query: Query = {}): string => withQuery('/tasks', query),
  /** Without a revision, it opens the one that waits to land, or else the newest. */
  task: (id: string, revision?: string, scope: DiffScope = 'task'): string =>
    `/tasks/${id}${revision ? `?revision=${revision}${scope === 'turn' ? '&scope=turn' : ''}` : ''}`,
  search: (text = ''): string => `/search${text && `?${new URLSearchParams({ q: text })}`}`,
  workflows: '/workflows',
  workflow: (id: string): string => `/workflows/${id}`,
  usage: '/usage',
  audit: (query: Query = {}): string => withQuery('/audit', query),
  settings: '/settings',
  /** Scrolls to the section with this title. */
  settingsSection: (title: string): string => withQuery('/settings', { section: title }),
};
