// What the scripted agents share. `script.json` in an agent's directory has the steps of each turn, and the last
// turn repeats. Every turn is recorded in `turns.jsonl`, so the count outlasts the agent's process.
import { execFileSync, spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export const record = (file, entry) => appendFileSync(`${file}.jsonl`, `${JSON.stringify(entry)}\n`);

/** Plays the next turn. A step is `{cue: argument}`; `cues` has those that are one runtime's own. */
export async function play(given, cues, signal) {
  const script = JSON.parse(readFileSync('script.json', 'utf8'));
  const played = existsSync('turns.jsonl') ? readFileSync('turns.jsonl', 'utf8').split('\n').length - 1 : 0;
  record('turns', { ...given, pid: process.pid, env: process.env });
  await playSteps(script[Math.min(played, script.length - 1)], cues, signal);
}

export async function playSteps(steps, cues, signal) {
  const all = {
    /** Until the test makes a file of this name. */
    async wait(gate) {
      while (!existsSync(gate)) await sleep(25, undefined, { signal });
    },
    /** Deaf to a cancel and to SIGTERM. */
    hang() {
      process.on('SIGTERM', () => console.error('ignoring SIGTERM'));
      return sleep(120_000);
    },
    /** In a process group of its own, as real tools are. */
    startChild() {
      const child = spawn('sleep', ['120'], { detached: true, stdio: 'ignore' });
      child.unref();
      record('children', child.pid);
    },
    sayVariable: (name) => cues.say(process.env[name]),
    /** Leaves its parent and its process group at once. */
    startDaemon() {
      const start =
        "const c = child_process.spawn('sleep', ['120'], { detached: true, stdio: 'ignore' }); c.unref(); c.pid";
      record('children', Number(execFileSync(process.execPath, ['-p', start], { encoding: 'utf8' })));
    },
    complain: (text) => console.error(text),
    exit: (code) => process.exit(code),
    ...cues,
  };
  for (const step of steps) {
    const [[cue, argument]] = Object.entries(step);
    await all[cue](argument);
  }
}
