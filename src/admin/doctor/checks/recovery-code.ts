import { hasRecoveryCode } from '../../account/recovery.ts';
import { type Check, warning } from '../check.ts';

const MESSAGE = 'You have no recovery code. Without one, only a reset link can undo the loss or theft of your key.';
const FIX = 'Run `wilco key recovery`, and keep the code away from this machine.';

export const recoveryCodeCheck: Check<{ hasCode: boolean }> = {
  name: 'account',
  async gather(context) {
    if ((await context.asPerson())?.me.type !== 'person') return null;
    return { hasCode: await hasRecoveryCode((await context.relay()).transport) };
  },
  evaluate: ({ hasCode }) => (hasCode ? [] : [warning('account.recovery', MESSAGE, FIX)]),
};
