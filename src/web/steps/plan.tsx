import { Circle, CircleCheck, CircleDot, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PlanItem } from '../../protocol/steps.ts';
import type { Tone } from '../ui/status.tsx';

const MARKS: Record<PlanItem['status'], [label: string, tone: Tone, icon: LucideIcon]> = {
  pending: ['To do', 'quiet', Circle],
  in_progress: ['In progress', 'busy', CircleDot],
  completed: ['Done', 'good', CircleCheck],
};

export function Plan({ items, agent }: { items: PlanItem[]; agent: string }): ReactNode {
  return (
    <ol className="plan" aria-label={`Plan of ${agent}`}>
      {items.map(({ text, status }, index) => {
        const [label, tone, Icon] = MARKS[status];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: an item has no id, and no state to keep
          <li key={index} data-tone={tone} data-status={status}>
            <Icon role="img" aria-label={label} />
            <span>{text}</span>
          </li>
        );
      })}
    </ol>
  );
}
