import { Compass } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { Redirect, Route, Switch } from 'wouter';
import { ChannelPage, LAST_CHANNEL_KEY } from '../conversation/channel-page.tsx';
import { DmRedirect, MessageRedirect } from '../conversation/redirects.tsx';
import { paths } from '../paths.ts';
import { Page } from '../ui/page.tsx';
import { EmptyState } from '../ui/states.tsx';
import { useWorkspace, type Workspace } from '../workspace/workspace.tsx';

const AgentsPage = lazy(() => import('../agents/page.tsx'));
const NeedsYouPage = lazy(() => import('../needs-you/page.tsx'));
const TasksPage = lazy(() => import('../tasks/page.tsx'));
const ReviewPage = lazy(() => import('../review/page.tsx'));
const ChannelsPage = lazy(() => import('../channels/page.tsx'));
const SearchPage = lazy(() => import('../search/page.tsx'));
const SettingsPage = lazy(() => import('../settings/page.tsx'));
const WorkflowsPage = lazy(() => import('../workflows/page.tsx'));
const UsagePage = lazy(() => import('../usage/page.tsx'));
const AuditPage = lazy(() => import('../audit/page.tsx'));
const WelcomePage = lazy(() => import('../welcome/page.tsx'));

/** Whether the user is the owner and has added no agent yet. The doctor agent does not count: `wilco up` adds it. */
export const isNewWorkspace = ({ me, agents }: Workspace): boolean =>
  me.role === 'owner' && agents.every(({ name }) => name === 'doctor');

function Home(): ReactNode {
  const workspace = useWorkspace();
  const open = workspace.channels.filter(({ archived }) => !archived);
  const last = open.find(({ id }) => id === localStorage.getItem(LAST_CHANNEL_KEY));
  const channel = last ?? (isNewWorkspace(workspace) ? undefined : open[0]);
  return <Redirect replace to={channel ? paths.channel(channel.id) : paths.welcome} />;
}

export const Routes = (): ReactNode => (
  <Switch>
    <Route path="/" component={Home} />
    <Route path="/c/:channel/:thread?" component={ChannelPage} />
    <Route path={paths.message(':id')} component={MessageRedirect} />
    <Route path={paths.dm(':name')} component={DmRedirect} />
    <Route path={paths.tasks()} component={TasksPage} />
    <Route path={paths.task(':id')} component={ReviewPage} />
    <Route path={paths.channels} component={ChannelsPage} />
    <Route path={paths.search()} component={SearchPage} />
    <Route path={paths.settings} component={SettingsPage} />
    <Route path={paths.welcome} component={WelcomePage} />
    <Route path={paths.needsYou} component={NeedsYouPage} />
    <Route path={`${paths.agents}/*?`} component={AgentsPage} />
    <Route path={`${paths.workflows}/*?`} component={WorkflowsPage} />
    <Route path={paths.usage} component={UsagePage} />
    <Route path={paths.audit()} component={AuditPage} />
    <Route>
      <Page title="Not found">
        <EmptyState icon={Compass} title="There is no such page" />
      </Page>
    </Route>
  </Switch>
);
