import { Compass } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import { Redirect, Route, Switch } from 'wouter';
import { ChannelPage } from '../chat/channel-page.tsx';
import { paths } from '../paths.ts';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

const AgentsPage = lazy(() => import('../agents/page.tsx'));
const NeedsYouPage = lazy(() => import('../needs-you/page.tsx'));
const WelcomePage = lazy(() => import('../welcome/page.tsx'));

function Home(): ReactNode {
  const { me, agents, channels } = useWorkspace();
  const [first] = channels;
  const isNew = me.role === 'owner' && agents.length === 0;
  return <Redirect replace to={isNew || !first ? paths.welcome : paths.channel(first.id)} />;
}

export const Routes = (): ReactNode => (
  <Switch>
    <Route path="/" component={Home} />
    <Route path="/c/:channel/:thread?" component={ChannelPage} />
    <Route path={paths.welcome} component={WelcomePage} />
    <Route path={paths.needsYou} component={NeedsYouPage} />
    <Route path={`${paths.agents}/*?`} component={AgentsPage} />
    <Route>
      <Page title="Not found">
        <Empty icon={Compass} title="There is no such page" />
      </Page>
    </Route>
  </Switch>
);
