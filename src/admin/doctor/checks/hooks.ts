// Wilco's entries in each harness's settings: the user's, this folder's, and those that each open chat reads.
import { existsSync } from 'node:fs';
import { shellWord } from '../../../protocol/explain.ts';
import { type HarnessReport, inspectHarnesses, type LevelReport } from '../../setup/inspect.ts';
import { type Check, type Finding, info, warning } from '../check.ts';

interface Sighting extends HarnessReport {
  /** The chat that reads these settings. Null for those of this shell. */
  chat: { name: string; root: string } | null;
}

const listed = (names: string[]): string => new Intl.ListFormat('en-GB').format(names);

function judgeLevel({ title }: Sighting, { files, state }: LevelReport, run: string, isBackedUp: boolean): Finding[] {
  if (state === 'absent') return [];
  return files.flatMap(({ path, unreadable, missing, stale }) => {
    if (unreadable !== null)
      return [warning('hooks.unreadable', `${path} cannot be read: ${unreadable}.`, `Mend that, then run ${run}.`)];
    const fix = `Run ${run}, then start ${title} again or resume the chat.`;
    const lacks = `${path} lacks Wilco's ${listed(missing)}, so chats in ${title} may miss their messages.`;
    const differs = `In ${path}, Wilco's ${listed(stale)} may start another Wilco or use another home.`;
    return [
      ...(missing.length > 0 && !isBackedUp ? [warning('hooks.missing', lacks, fix)] : []),
      ...(stale.length > 0 ? [warning('hooks.stale', differs, fix)] : []),
    ];
  });
}

function judgeOne(sighting: Sighting): Finding[] {
  const { title, installed, user, project, chat } = sighting;
  if (user.state === 'absent' && project.state === 'absent') {
    const fix = `Run \`${user.fix}\`.`;
    if (!chat)
      return installed
        ? [info('hooks.absent', `${title} has none of Wilco's hooks, so its chats do not join.`, fix)]
        : [];
    const missing = listed(user.files.flatMap((file) => file.missing));
    return [
      warning('hooks.missing', `${title}'s settings lack Wilco's ${missing}, though a chat of it has joined.`, fix),
    ];
  }
  const there = chat ? `cd ${shellWord(chat.root)} && ` : '';
  return [
    ...judgeLevel(sighting, user, `\`${user.fix}\``, project.state === 'current'),
    ...judgeLevel(sighting, project, `\`${there}${project.fix}\``, user.state === 'current'),
  ];
}

const isSetUp = ({ user, project }: Sighting): boolean => user.state === 'current' || project.state === 'current';

export const hooks: Check<Sighting[]> = {
  name: 'hooks',
  async gather(scene) {
    const { place } = scene;
    const ofChats = (await scene.chats()).flatMap(({ name, harness, env, repository: { root } }) => {
      const reports = existsSync(root) ? inspectHarnesses({ ...place, cwd: root, env }) : [];
      return reports.filter((it) => it.harness === harness).map((it) => ({ ...it, chat: { name, root } }));
    });
    // An open chat tells more of a harness than the bare fact that it is not set up here.
    const ofShell = inspectHarnesses(place).filter(
      ({ harness, user, project }) =>
        user.state !== 'absent' || project.state !== 'absent' || !ofChats.some((it) => it.harness === harness),
    );
    return [...ofShell.map((it) => ({ ...it, chat: null })), ...ofChats];
  },
  judge(sightings) {
    const findings = sightings.flatMap(judgeOne);
    return findings.filter(({ message }, at) => findings.findIndex((other) => other.message === message) === at);
  },
  summary(sightings) {
    const titles = [...new Set(sightings.filter(isSetUp).map(({ title }) => title))];
    return titles.length > 0 ? `set up for ${listed(titles)}` : null;
  },
};
