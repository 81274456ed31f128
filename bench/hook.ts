// Times the hook that `wilco setup` installs, on a tool event against a real host, and compares it with `node -e 0`.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sendChatCommand } from '../src/home/host-link.ts';
import { quote, SHELL } from '../src/host/runtimes/process/shell.ts';
import { ROOT } from '../test/support/programs.ts';
import { startWorkspace } from '../test/support/workspace.ts';
import { type Benchmark, formatSpread, median } from './support/measure.ts';
import { timeProcess } from './support/time-process.ts';

const WARM_UP_ROUNDS = 20;
const ROUNDS = 200;
const MAX_RATIO = 1.5;

/** Runs a command line as a harness does, but with an empty environment. */
const timeShellCommand = (line: string, input: string): ReturnType<typeof timeProcess> =>
  timeProcess([SHELL, '-c', line], { input });

export const measure: Benchmark = async (scope) => {
  const { ada } = await startWorkspace({ env: { WILCO_LEASE: undefined } }, scope);
  await ada.wilco('setup', 'claude');
  const { hooks } = JSON.parse(readFileSync(join(ada.dir, '.claude/settings.json'), 'utf8'));
  const runHook = (event: string): ReturnType<typeof timeProcess> => {
    const captured = JSON.parse(readFileSync(join(ROOT, `test/terminal-chats/payloads/claude-${event}.json`), 'utf8'));
    return timeShellCommand(hooks[event][0].hooks[0].command, JSON.stringify({ ...captured, cwd: ada.dir }));
  };
  assert.match(runHook('SessionStart').stdout, /additionalContext/, 'The chat did not join.');

  // Alternate the commands, so that other load on the machine slows them all equally.
  const rounds = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, () => {
    const before = runHook('PreToolUse').ms;
    const node = timeShellCommand(`exec ${quote(process.execPath)} -e 0`, '').ms;
    return { PreToolUse: before, node, PostToolUse: runHook('PostToolUse').ms };
  }).slice(WARM_UP_ROUNDS);

  // A failing hook is silent and fast, so only the host's count shows that every call arrived.
  const [chat] = await sendChatCommand(ada.home, { type: 'list' });
  assert.equal(chat?.seen.tools, WARM_UP_ROUNDS + ROUNDS, 'The host did not receive every hook call.');

  const node = rounds.map((round) => round.node);
  return [
    { label: 'node -e 0', value: formatSpread(node, 'ms') },
    ...(['PreToolUse', 'PostToolUse'] as const).flatMap((event) => {
      const samples = rounds.map((round) => round[event]);
      const ratio = median(samples) / median(node);
      const target = { description: `at most ${MAX_RATIO}`, met: ratio <= MAX_RATIO };
      return [
        { label: `hook, ${event}`, value: formatSpread(samples, 'ms') },
        { label: `hook, ${event}, in times node -e 0`, value: ratio.toFixed(2), target },
      ];
    }),
  ];
};
