import { readSettings } from '../../../home/settings.ts';
import { shellWord } from '../../../protocol/explain.ts';
import { attempt, failed } from '../attempt.ts';
import { type Check, error } from '../check.ts';

export const settings: Check<{ path: string; fault: string }> = {
  name: 'settings',
  async gather({ home, place }) {
    const outcome = await attempt(() => readSettings(home, place.env));
    return failed(outcome) ? { path: home.path('config.yaml'), fault: outcome.message } : null;
  },
  judge({ path, fault }) {
    const [variable] = /^WILCO_\w+/.exec(fault) ?? [];
    const command = variable ? `unset ${variable}` : `$EDITOR ${shellWord(path)}`;
    return [error('settings.invalid', fault, `Run \`${command}\`. Until then neither relay nor host can start.`)];
  },
};
