import { Kind } from '../../protocol/kinds.ts';
import { useOperation } from '../workspace/use-operation.ts';

/** For the sidebar and the tab's title. The shell calls it once, for as long as the app is open. */
export function useNeedsYouCount(): number {
  const { data } = useOperation('inbox', {}, { refreshOn: [Kind.statusHint] });
  return data ? data.approvals.length + data.escalations.length : 0;
}
