// The hook that `wilco setup` installs, on a tool event against a real host, beside a Node that does nothing.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orderChats } from '../src/home/host-link.ts';
import { quote, SHELL } from '../src/host/runtimes/process/shell.ts';
import { ROOT } from '../test/support/programs.ts';
import { startWorkspace } from '../test/support/workspace.ts';
import { type Measure, median, spread } from './support/measure.ts';
import { timeProcess } from './support/whole-process.ts';

const WARM_UP = 20;
const ROUNDS = 200;
const MOST = 1.5;

/** Runs a line as a harness does, and with no variables. */
const time = (line: string, input: string): ReturnType<typeof timeProcess> =>
  timeProcess([SHELL, '-c', line], { input });

export const measure: Measure = async (scope) => {
  const { ada } = await startWorkspace({ env: { WILCO_LEASE: undefined } }, scope);
  await ada.wilco('setup', 'claude');
  const { hooks } = JSON.parse(readFileSync(join(ada.dir, '.claude/settings.json'), 'utf8'));
  const fire = (event: string): ReturnType<typeof time> => {
    const captured = JSON.parse(readFileSync(join(ROOT, `test/terminal-chats/payloads/claude-${event}.json`), 'utf8'));
    return time(hooks[event][0].hooks[0].command, JSON.stringify({ ...captured, cwd: ada.dir }));
  };
  assert.match(fire('SessionStart').stdout, /additionalContext/, 'The chat did not join.');

  // In turn, so that whatever else the machine does slows all alike.
  const rounds = Array.from({ length: WARM_UP + ROUNDS }, () => {
    const before = fire('PreToolUse').ms;
    const node = time(`exec ${quote(process.execPath)} -e 0`, '').ms;
    return { PreToolUse: before, node, PostToolUse: fire('PostToolUse').ms };
  }).slice(WARM_UP);

  // A hook that fails is silent and quick, so only the host's count shows that each was heard.
  const [chat] = await orderChats(ada.home, { type: 'list' });
  assert.equal(chat?.seen.tools, WARM_UP + ROUNDS, 'The host did not hear every hook.');

  const node = rounds.map((round) => round.node);
  return [
    { label: 'node -e 0', value: spread(node, 'ms') },
    ...(['PreToolUse', 'PostToolUse'] as const).flatMap((event) => {
      const samples = rounds.map((round) => round[event]);
      const ratio = median(samples) / median(node);
      const target = { words: `at most ${MOST}`, met: ratio <= MOST };
      return [
        { label: `hook, ${event}`, value: spread(samples, 'ms') },
        { label: `hook, ${event}, in times node -e 0`, value: ratio.toFixed(2), target },
      ];
    }),
  ];
};
