import { existsSync } from 'node:fs';
import { readHostTrouble } from '../../../home/host-trouble.ts';
import { logPath } from '../../logs.ts';
import { failed } from '../attempt.ts';
import { type Check, error, type Finding } from '../check.ts';

interface Facts {
  pid: number | null;
  keeper: number | null;
  log: string;
  answers: boolean;
  /** Why its heartbeats fail, while the relay answers others. */
  trouble: string | null;
}

function judge({ pid, keeper, log, answers, trouble }: Facts): Finding[] {
  const restart = '`wilco down --now`, then `wilco up --detach`';
  if (pid === null) {
    const message = 'The host is not running, so its agents and chats are offline, and mentions of them are held.';
    const restarting = `The keeper keeps starting it. \`tail ${log}\` shows why it ends.`;
    return [error('host.down', message, keeper === null ? 'Run `wilco up --detach`.' : restarting)];
  }
  if (!answers) return [error('host.frozen', `The host runs (pid ${pid}), but does not answer.`, `Run ${restart}.`)];
  if (trouble === null) return [];
  const message = `The host runs, but its agents are offline, as its heartbeats fail: ${trouble}`;
  return [error('host.heartbeat', message, `Mend that. If it lasts, run ${restart}.`)];
}

export const host: Check<Facts> = {
  name: 'host',
  async gather(scene) {
    const { home } = scene;
    // A home that only logged in needs none.
    if (!existsSync(home.keyPath('host')) && !(await scene.workspace())?.relay) return null;
    const [pid, keeper, standings] = await Promise.all([scene.pidOf('host'), scene.pidOf('keeper'), scene.standings()]);
    const trouble = readHostTrouble(home);
    const relayAnswers = async (): Promise<boolean> => !failed((await scene.relay()).reply);
    return {
      ...{ pid, keeper, log: logPath(home, 'host'), answers: !failed(standings) },
      trouble: trouble !== null && (await relayAnswers()) ? trouble : null,
    };
  },
  judge,
  summary: ({ pid }) => `runs (pid ${pid})`,
};
