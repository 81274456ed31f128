import type { UseQueryResult } from '@tanstack/react-query';
import { Kind } from '../../protocol/kinds.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { type CardNotification, useNotifications } from './notifications.ts';
import { cardTitles, type Needs } from './titles.ts';

const REFRESH_OPTIONS = { refreshOn: [Kind.statusHint], inBackground: true };

export const useNeeds = (): UseQueryResult<Needs> => useOperation('needs', {}, REFRESH_OPTIONS);

/** What the shell has fetched for its count. This makes no call, so every message on the screen can use it. */
export const useLoadedNeeds = (): Needs | undefined =>
  useOperation('needs', {}, { ...REFRESH_OPTIONS, enabled: false }).data;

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
  const { data } = useNeeds();
  const notifications = data && toNotifications(data);
  useNotifications(notifications);
  return notifications?.length ?? 0;
}
