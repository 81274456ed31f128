// What follows from a change to a delivery, in the same transaction and in this order.
import type { LedgerListener } from './core/transaction.ts';
import { recordHistory } from './features/agents/history.ts';
import { recordWorkflowWork } from './features/deliveries/ancestry.ts';
import { postNotices } from './features/deliveries/notices.ts';
import { hintHosts, issueReceipts } from './features/deliveries/receipts.ts';
import { queueNotifications } from './features/notifiers/notifications.ts';

import { updateTasks } from './features/tasks/progress.ts';
import { trackWaits } from './features/tasks/waits.ts';
import { countUnhostedTurns } from './features/usage/record.ts';

export const ledgerListeners: LedgerListener[] = [
  issueReceipts,
  hintHosts,
  queueNotifications,
  postNotices,
  recordHistory,
  recordWorkflowWork,
  updateTasks,
  trackWaits,
  countUnhostedTurns,
];
