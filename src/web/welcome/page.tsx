import './welcome.css';
import { Check } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { AddAgentForm } from '../agents/add-form.tsx';
import { Page } from '../ui/page.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { FirstAsk, NextSteps } from './first-ask.tsx';

interface StepProps {
  number: number;
  /** The number of the step that the user is on. */
  current: number;
  title: string;
  children?: ReactNode;
}

function Step({ number, current, title, children }: StepProps): ReactNode {
  return (
    <li className="step" aria-current={number === current && 'step'} data-done={number < current}>
      <span className="step-mark">{number < current ? <Check role="img" aria-label="Done" /> : number}</span>
      <div className="grow stack">
        <h3>{title}</h3>
        {number <= current && children}
      </div>
    </li>
  );
}

export default function WelcomePage(): ReactNode {
  const { me, agents, channels } = useWorkspace();
  const [isAnswered, setAnswered] = useState(false);
  const agent = agents.find(({ owner, type }) => owner === me.name && type === 'hosted');
  const channel = agent && channels.find(({ type, members }) => type === 'stream' && members.includes(agent.name));
  const current = agent ? (isAnswered ? 3 : 2) : 1;
  return (
    <Page narrow title="Get started">
      <div className="welcome">
        <h2>Welcome, {me.name}</h2>
        <p className="muted">
          Mention an agent as you would a colleague. You will always get an answer, or see why there is none.
        </p>
        <ol>
          <Step number={1} current={current} title={agent ? `${agent.name} is added` : 'Add an agent'}>
            {!agent && <AddAgentForm />}
          </Step>
          <Step number={2} current={current} title="Ask it something">
            {agent && <FirstAsk agent={agent} channel={channel} onAnswered={setAnswered} />}
          </Step>
          <Step number={3} current={current} title="Next steps">
            {agent && <NextSteps agent={agent} channel={channel} />}
          </Step>
        </ol>
      </div>
    </Page>
  );
}
