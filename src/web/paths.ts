/** The app's addresses. People keep links, so these change only by addition. */
export const paths = {
  welcome: '/welcome',
  needsYou: '/needs-you',
  agents: '/agents',
  agent: (name: string): string => `/agents/${name}`,
  channels: '/channels',
  channel: (id: string): string => `/c/${id}`,
  thread: (channel: string, root: string): string => `/c/${channel}/${root}`,
  /** Leads to the message, in its channel and its thread. */
  message: (id: string): string => `/m/${id}`,
  /** Leads to the DM with a handle, which is opened if need be. */
  dm: (name: string): string => `/dm/${name}`,
  search: (text = ''): string => `/search${text && `?${new URLSearchParams({ q: text })}`}`,
  workflows: '/workflows',
  workflow: (id: string): string => `/workflows/${id}`,
  settings: '/settings',
};
