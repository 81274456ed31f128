// Routes that look something up and then redirect to its channel.
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Redirect, useParams } from 'wouter';
import { paths } from '../paths.ts';
import { Page } from '../ui/page.tsx';
import { ErrorState, Loading } from '../ui/states.tsx';
import { useSession } from '../workspace/session.ts';

function LookupRedirect({ what, id, find }: { what: string; id: string; find: () => Promise<string> }): ReactNode {
  const { data, error } = useQuery({ queryKey: ['find', what, id], queryFn: find, gcTime: 0 });
  if (data) return <Redirect replace to={data} />;
  if (!error) return <Loading />;
  return (
    <Page title="Not found">
      <ErrorState error={error} title={`This ${what} could not be opened`} />
    </Page>
  );
}

export function MessageRedirect(): ReactNode {
  const { wilco } = useSession();
  const { id: typed = '' } = useParams();
  async function find(): Promise<string> {
    const { id, channel, thread } = await wilco.call('messages.get', { id: typed });
    return `${id === thread ? paths.channel(channel) : paths.thread(channel, thread)}?at=${id}`;
  }
  return <LookupRedirect what="message" id={typed} find={find} />;
}

export function DmRedirect(): ReactNode {
  const { wilco } = useSession();
  const { name = '' } = useParams();
  return (
    <LookupRedirect
      what="conversation"
      id={name}
      find={async () => paths.channel((await wilco.channel(`@${name}`)).id)}
    />
  );
}
