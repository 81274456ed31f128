import './welcome.css';
import { Check } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { AddAgentForm } from '../agents/add-form.tsx';
import { Page } from '../ui/page.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { FirstAsk, Onward } from './first-ask.tsx';

interface StepProps {
  number: number;
  /** The step that the person is at. */
  at: number;
  title: string;
  children?: ReactNode;
}

function Step({ number, at, title, children }: StepProps): ReactNode {
  return (
    <li className="step" aria-current={number === at && 'step'} data-done={number < at}>
      <span className="step-mark">{number < at ? <Check role="img" aria-label="Done" /> : number}</span>
      <div className="grow stack">
        <h3>{title}</h3>
        {number <= at && children}
      </div>
    </li>
  );
}

export default function WelcomePage(): ReactNode {
  const { me, agents, channels } = useWorkspace();
  const [isAnswered, setAnswered] = useState(false);
  const agent = agents.find(({ owner, type }) => owner === me.name && type === 'hosted');
  const channel = channels.find(({ type, members }) => type === 'stream' && members.includes(agent?.name ?? ''));
  const at = agent ? (isAnswered ? 3 : 2) : 1;
  return (
    <Page narrow title="Get started">
      <div className="welcome">
        <h2>Welcome, {me.name}</h2>
        <p className="muted">
          Mention an agent as you would a colleague. Every mention ends in an answer, or in a visible reason why not.
        </p>
        <ol>
          <Step number={1} at={at} title={agent ? `${agent.name} is added` : 'Add an agent'}>
            {!agent && <AddAgentForm />}
          </Step>
          <Step number={2} at={at} title="Ask it something">
            {agent && <FirstAsk agent={agent} channel={channel} onAnswered={setAnswered} />}
          </Step>
          <Step number={3} at={at} title="Go on from there">
            {agent && <Onward agent={agent} channel={channel} />}
          </Step>
        </ol>
      </div>
    </Page>
  );
}
