import { Fragment, type ReactNode, useCallback } from 'react';
import { formatLeftOut, formatTurnHeading, type TurnSteps } from '../../protocol/steps.ts';
import { StepRow } from './step-row.tsx';
import { useFollowEnd } from './use-follow-end.ts';

/** Call this just before a step opens. If the list grew by more than is hidden below, its rows would slide down. */
function growDownwards(list: HTMLElement): void {
  const limitTo = (height: string): void => list.style.setProperty('--open-height', height);
  limitTo(`${list.clientHeight}px`);
  requestAnimationFrame(() => limitTo(list.scrollTop > 0 ? `${list.scrollHeight - list.scrollTop}px` : '100vh'));
}

/** It scrolls within a limited height, and shows the newest step of a running turn unless the reader is elsewhere. */
export function StepList({ turns, agent }: { turns: TurnSteps[]; agent: string }): ReactNode {
  const { stop, ref, onScroll } = useFollowEnd<HTMLOListElement>(turns.some(({ isRunning }) => isRunning));
  const onOpen = useCallback(() => {
    stop();
    if (ref.current) growDownwards(ref.current);
  }, [stop, ref]);
  if (turns.every(({ steps }) => steps.length === 0)) return null;
  return (
    <ol className="step-list" aria-label={`Steps of ${agent}`} ref={ref} onScroll={onScroll}>
      {turns.map((turn) => (
        <Fragment key={turn.id}>
          {turns.length > 1 && <li className="step-note step-turn">{formatTurnHeading(turn)}</li>}
          {turn.steps.map((step) => (
            <StepRow key={step.index} step={step} onOpen={onOpen} />
          ))}
          {turn.leftOut > 0 && <li className="step-note">{formatLeftOut(turn.leftOut)}</li>}
        </Fragment>
      ))}
    </ol>
  );
}
