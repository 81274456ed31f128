import { isRetentionOn, type RetentionView } from '../../../protocol/retention.ts';
import { PAUSE_TEXT } from '../../../protocol/retention-text.ts';
import { type Check, warning } from '../check.ts';

const FIX = "Check the relay's date. Then an admin can run `wilco retention resume`, or `wilco retention off`.";

export const retentionCheck: Check<RetentionView> = {
  name: 'retention',
  async gather(context) {
    const person = await context.asPerson();
    const retention = person?.me.type === 'person' ? await person.call('retention.get', {}) : null;
    return retention && isRetentionOn(retention.days) ? retention : null;
  },
  evaluate: ({ paused }) => (paused ? [warning('retention.paused', PAUSE_TEXT[paused], FIX)] : []),
};
