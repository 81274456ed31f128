import { Fragment, type ReactNode } from 'react';
import { formatLeftOut, formatTurnHeading, type TurnSteps } from '../../protocol/steps.ts';
import { StepRow } from './step-row.tsx';
import { useFollowEnd } from './use-follow-end.ts';

/** It scrolls within a limited height, and shows the newest step of a running turn unless the reader is elsewhere. */
export function StepList({ turns, agent }: { turns: TurnSteps[]; agent: string }): ReactNode {
  const { stop, ...scroller } = useFollowEnd<HTMLOListElement>(turns.some(({ isRunning }) => isRunning));
  if (turns.every(({ steps }) => steps.length === 0)) return null;
  return (
    <ol className="step-list" aria-label={`Steps of ${agent}`} {...scroller}>
      {turns.map((turn) => (
        <Fragment key={turn.id}>
          {turns.length > 1 && <li className="step-note step-turn">{formatTurnHeading(turn)}</li>}
          {turn.steps.map((step) => (
            <StepRow key={step.index} step={step} onOpen={stop} />
          ))}
          {turn.leftOut > 0 && <li className="step-note">{formatLeftOut(turn.leftOut)}</li>}
        </Fragment>
      ))}
    </ol>
  );
}
