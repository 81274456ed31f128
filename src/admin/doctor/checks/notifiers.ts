import { shortId } from '../../../protocol/explain.ts';
import type { NotifierView } from '../../../protocol/operations/notifiers.ts';
import { type Check, error, type Finding } from '../check.ts';

function findingsOf({ id, kind, error: failure, waiting }: NotifierView): Finding[] {
  if (!failure) return [];
  const lost = waiting > 0 ? ` It has not been told of ${waiting === 1 ? 'one thing' : `${waiting} things`}.` : '';
  const fix = `Mend that and run \`wilco notify test ${shortId(id)}\`, or run \`wilco notify remove ${shortId(id)}\`.`;
  return [error('notifier.failing', `The last push to your ${kind} notifier failed. ${failure.text}${lost}`, fix)];
}

/** It sends nothing: the relay keeps how each notifier's last try went. */
export const notifiers: Check<NotifierView[]> = {
  name: 'notifiers',
  async gather(scene) {
    const all = await (await scene.asPerson())?.call('notifiers.list', {});
    return all?.length ? all : null;
  },
  judge: (all) => all.flatMap(findingsOf),
  summary: (all) => all.map(({ kind, sentAt }) => (sentAt === null ? `${kind} (not tried yet)` : kind)).join(', '),
};
