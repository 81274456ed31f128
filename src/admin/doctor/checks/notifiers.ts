import { shortId } from '../../../protocol/explain.ts';
import type { NotifierView } from '../../../protocol/operations/notifiers.ts';
import { type Check, error, type Finding } from '../check.ts';

function checkNotifier({ id, kind, error: failure, waiting }: NotifierView): Finding[] {
  if (!failure) return [];
  const unsent =
    waiting > 0 ? ` ${waiting === 1 ? 'One notification has' : `${waiting} notifications have`} not been sent.` : '';
  const fix = `Fix that and run \`wilco notify test ${shortId(id)}\`, or run \`wilco notify remove ${shortId(id)}\`.`;
  return [error('notifier.failing', `The last push to your ${kind} notifier failed. ${failure.text}${unsent}`, fix)];
}

/** Sends no test push: the relay records the result of each notifier's last push. */
export const notifiersCheck: Check<NotifierView[]> = {
  name: 'notifiers',
  async gather(context) {
    const all = await (await context.asPerson())?.call('notifiers.list', {});
    return all?.length ? all : null;
  },
  evaluate: (all) => all.flatMap(checkNotifier),
  summary: (all) => all.map(({ kind, sentAt }) => (sentAt === null ? `${kind} (not tried yet)` : kind)).join(', '),
};
