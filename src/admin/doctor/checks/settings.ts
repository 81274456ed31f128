import { readSettings } from '../../../home/settings.ts';
import { shellWord } from '../../../protocol/explain.ts';
import { attempt, failed } from '../attempt.ts';
import { type Check, error } from '../check.ts';

export const settings: Check<{ path: string; problem: string }> = {
  name: 'settings',
  async gather({ home, place }) {
    const result = await attempt(() => readSettings(home, place.env));
    return failed(result) ? { path: home.path('config.yaml'), problem: result.message } : null;
  },
  judge({ path, problem }) {
    const [variable] = /^WILCO_\w+/.exec(problem) ?? [];
    const command = variable ? `unset ${variable}` : `$EDITOR ${shellWord(path)}`;
    return [
      error(
        'settings.invalid',
        problem,
        `Run \`${command}\`. The relay and the host cannot start until this is fixed.`,
      ),
    ];
  },
};
