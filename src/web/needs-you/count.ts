import { useLiveState } from '../workspace/session.ts';
import { type CardNotification, useNotifications } from './notifications.ts';
import { cardTitles, type Needs } from './titles.ts';

/** Null if the relay could not load them. */
export const useNeeds = (): Needs | null => useLiveState('needs');

/** One notification for each card. */
export const toNotifications = (needs: Needs): CardNotification[] => [
  ...needs.approvals.map((it) => ({ id: it.id, title: cardTitles.approvals(it) })),
  ...needs.runtimeQuestions.map((it) => ({ id: it.id, title: cardTitles.runtimeQuestions(it) })),
  ...(['questions', 'budgets', 'declined'] as const).flatMap((category) =>
    needs[category].map((it) => ({ id: it.id, title: cardTitles[category](it) })),
  ),
  ...needs.escalations.map((it) => ({ id: `stuck:${it.agent.pubkey}`, title: cardTitles.escalations(it) })),
  ...needs.agents.map((it) => ({ id: it.pubkey, title: cardTitles.agents(it) })),
  ...needs.tasks.map((it) => ({ id: `task:${it.id}`, title: cardTitles.tasks(it) })),
  ...needs.workflows.map((it) => ({ id: it.id, title: cardTitles.workflows(it) })),
];

/** The count for the sidebar and the tab's title. Also shows browser notifications, so only the shell calls it. */
export function useNeedsYouCount(): number {
  const needs = useNeeds();
  const notifications = needs ? toNotifications(needs) : undefined;
  useNotifications(notifications);
  return notifications?.length ?? 0;
}
