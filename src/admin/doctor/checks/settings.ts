import { readSettings, SettingError } from '../../../home/settings.ts';
import { shellQuote } from '../../../protocol/explain.ts';
import { type Check, error } from '../check.ts';
import { isError, tryCatch } from '../try-catch.ts';

export const settingsCheck: Check<{ path: string; problem: string; variable: string | null }> = {
  name: 'settings',
  async gather({ home, installation }) {
    const result = await tryCatch(() => readSettings(home, installation.env));
    if (!isError(result)) return null;
    const variable = result instanceof SettingError ? result.variable : null;
    return { path: home.path('config.yaml'), problem: result.message, variable };
  },
  evaluate({ path, problem, variable }) {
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
