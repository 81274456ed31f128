import { readSettings } from '../../../home/settings.ts';
import { shellQuote } from '../../../protocol/explain.ts';
import { type Check, error } from '../check.ts';
import { isError, tryCatch } from '../try-catch.ts';

export const settingsCheck: Check<{ path: string; problem: string }> = {
  name: 'settings',
  async gather({ home, installation }) {
    const result = await tryCatch(() => readSettings(home, installation.env));
    return isError(result) ? { path: home.path('config.yaml'), problem: result.message } : null;
  },
  evaluate({ path, problem }) {
    const [variable] = /^WILCO_\w+/.exec(problem) ?? [];
    const command = variable ? `unset ${variable}` : `$EDITOR ${shellQuote(path)}`;
    return [
      error(
        'settings.invalid',
        problem,
        `Run \`${command}\`. The relay and the host cannot start until this is fixed.`,
      ),
    ];
  },
};
