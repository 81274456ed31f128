import './steps.css';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { type DeliveryView, isOpen } from '../../protocol/delivery.ts';
import type { StepSummary } from '../../protocol/steps.ts';
import { InlineError } from '../ui/states.tsx';
import { plural } from '../ui/text.tsx';
import { Plan } from './plan.tsx';
import { StepList } from './step-list.tsx';
import { useHeld, usePointer } from './use-pointer.ts';
import { useSteps } from './use-steps.ts';

function formatSummary({ plan, toolCalls, failed }: StepSummary): string {
  const parts = [
    plan && `Plan: ${plan.completed} of ${plan.total} done`,
    toolCalls > 0 && `${plural(toolCalls, 'step')}${failed > 0 ? `, ${failed} failed` : ''}`,
  ];
  return parts.filter(Boolean).join(' · ') || 'Notes';
}

/** What an agent did for an ask. It is open while the agent works, and folds afterwards unless someone is using it. */
export function Steps({ ask, summary }: { ask: DeliveryView; summary: StepSummary }): ReactNode {
  const panel = useId();
  const pointer = usePointer();
  const [choice, setChoice] = useState<boolean>();
  const isWorking = useHeld(isOpen(ask.state), pointer.isInside);
  const isExpanded = choice ?? isWorking;
  const query = useSteps(ask.id, isExpanded);
  const steps = useHeld(query.data, pointer.isAiming);
  const plan = steps?.turns.findLast((turn) => turn.plan.length > 0)?.plan;
  const keepOpen = (): void => setChoice(true);
  return (
    <div className="steps" {...pointer.handlers}>
      <button
        type="button"
        className="steps-summary"
        aria-expanded={isExpanded}
        aria-controls={panel}
        onClick={() => setChoice(!isExpanded)}
      >
        <ChevronRight />
        <span className="truncate">{formatSummary(summary)}</span>
      </button>
      <div id={panel} className="steps-panel" hidden={!isExpanded} onFocusCapture={keepOpen} onClickCapture={keepOpen}>
        {isExpanded && (
          <>
            {!steps && (query.error ? <InlineError error={query.error} /> : <p className="muted">Loading…</p>)}
            {plan && <Plan items={plan} agent={ask.to} />}
            {steps?.maySeeSteps && <StepList turns={steps.turns} agent={ask.to} />}
            {steps?.maySeeSteps === false && summary.toolCalls > 0 && (
              <p className="muted">You do not have access to {ask.to}'s commands and output here.</p>
            )}
          </>
        )}
      </div>
    </div>
  );
}
