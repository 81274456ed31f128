import type { ReactNode } from 'react';
import { useParams } from 'wouter';
import { Kind } from '../../protocol/kinds.ts';
import { DeliveryLines } from '../deliveries/lines.tsx';
import { Notice } from '../deliveries/notice.tsx';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { useOperation } from '../workspace/use-operation.ts';

export function ChannelPage(): ReactNode {
  const { channel = '' } = useParams();
  const query = useOperation('messages.list', { channel }, { refreshOn: [Kind.message] });
  return (
    <Page title="Channel">
      <Loaded query={query}>
        {({ messages }) =>
          messages.map((message) => (
            <article key={message.id} data-message={message.id}>
              {message.notice ? <Notice message={message}>{message.text}</Notice> : `${message.from}: ${message.text}`}
              {!message.notice && <DeliveryLines message={message} />}
            </article>
          ))
        }
      </Loaded>
    </Page>
  );
}
