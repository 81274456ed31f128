import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { postAsk } from '../../client/ask.ts';
import type { AgentView, ChannelView } from '../../protocol/shapes.ts';
import { DeliveryLines } from '../deliveries/lines.tsx';
import { useMessageStatus } from '../deliveries/message-status.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { paths } from '../paths.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { Loaded } from '../ui/states.tsx';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';

interface AskTarget {
  agent: AgentView;
  /** A channel that the agent is in. Without one, the ask is sent as a DM. */
  channel: ChannelView | undefined;
}

interface AskProps extends AskTarget {
  onAnswered: (isAnswered: boolean) => void;
}

function Message({ id, agent, children }: { id: string; agent?: boolean; children?: ReactNode }): ReactNode {
  return (
    <Loaded query={useOperation('messages.get', { id })}>
      {({ from, text }) => (
        <div className="exchange-message">
          <Avatar name={from} agent={agent} />
          <div className="grow">
            <b>{from}</b>
            <Markdown text={text} />
            {children}
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Exchange({ id, onAnswered }: Pick<AskProps, 'onAnswered'> & { id: string }): ReactNode {
  const answer = useMessageStatus(id)?.asks.find((ask) => ask.answer)?.answer;
  useEffect(() => onAnswered(Boolean(answer)), [answer, onAnswered]);
  return (
    <div className="exchange stack" aria-live="polite">
      <Message id={id}>
        <DeliveryLines message={{ id }} />
      </Message>
      {answer && <Message id={answer} agent />}
    </div>
  );
}

export function FirstAsk({ agent, channel, onAnswered }: AskProps): ReactNode {
  const { wilco } = useSession();
  const [text, setText] = useState(`@${agent.name} what is in your directory? Two sentences will do.`);
  const [sent, setSent] = useState<string>();
  if (sent) return <Exchange id={sent} onAnswered={onAnswered} />;
  const send = async (): Promise<void> =>
    setSent((await postAsk(wilco, agent.name, text, { channel: channel?.id })).id);
  return (
    <Form onSubmit={send} submit="Send">
      <TextField
        label={`Message ${channel ? `#${channel.name}` : agent.name}`}
        required
        autoFocus
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </Form>
  );
}

export const NextSteps = ({ agent, channel }: AskTarget): ReactNode => (
  <>
    <p className="muted">
      The line under a mention always shows its status. Click it to see the full history. When {agent.name} wants to run
      a command, you will find the request under Needs you.
    </p>
    <p className="muted">
      Next, ask for a change. Its files appear under the answer, for you to review. If {agent.name} works in worktrees,
      your checkout stays as it is until you land them.
    </p>
    <div className="row">
      <Link className="button primary" href={channel ? paths.channel(channel.id) : paths.dm(agent.name)}>
        Open {channel ? `#${channel.name}` : 'the conversation'}
      </Link>
      <Link className="button" href={paths.agents}>
        See your agents
      </Link>
    </div>
  </>
);
