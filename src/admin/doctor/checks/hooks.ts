// Checks Wilco's hooks and MCP server in each harness's settings: the user's, this folder's, and each open chat's.
import { existsSync } from 'node:fs';
import { shellQuote } from '../../../protocol/explain.ts';
import { type HarnessReport, inspectHarnesses, type LevelReport } from '../../setup/inspect.ts';
import { type Check, type Finding, info, warning } from '../check.ts';

interface HarnessData extends HarnessReport {
  /** The chat that reads these settings. Null for the settings that apply in this shell. */
  chat: { name: string; root: string } | null;
}

const formatList = (names: string[]): string => new Intl.ListFormat('en-GB').format(names);

function checkLevel(
  { title }: HarnessData,
  { files, state }: LevelReport,
  command: string,
  isOtherLevelCurrent: boolean,
): Finding[] {
  if (state === 'absent') return [];
  return files.flatMap(({ path, unreadable, missing, stale }) => {
    if (unreadable !== null)
      return [
        warning('hooks.unreadable', `${path} cannot be read: ${unreadable}.`, `Fix the file, then run ${command}.`),
      ];
    const fix = `Run ${command}, then restart ${title} or resume the chat.`;
    const missingMessage = `${path} is missing Wilco's ${formatList(missing)}, so chats in ${title} may miss their messages.`;
    const staleMessage = `In ${path}, Wilco's ${formatList(stale)} may start another Wilco installation or use another home.`;
    return [
      ...(missing.length > 0 && !isOtherLevelCurrent ? [warning('hooks.missing', missingMessage, fix)] : []),
      ...(stale.length > 0 ? [warning('hooks.stale', staleMessage, fix)] : []),
    ];
  });
}

function checkHarness(report: HarnessData): Finding[] {
  const { title, installed, user, project, chat } = report;
  if (user.state === 'absent' && project.state === 'absent') {
    const fix = `Run \`${user.fix}\`.`;
    if (!chat)
      return installed
        ? [info('hooks.absent', `${title} has none of Wilco's hooks, so its chats do not join.`, fix)]
        : [];
    const missing = formatList(user.files.flatMap((file) => file.missing));
    return [
      warning(
        'hooks.missing',
        `${title}'s settings are missing Wilco's ${missing}, although one of its chats has joined.`,
        fix,
      ),
    ];
  }
  const cdPrefix = chat ? `cd ${shellQuote(chat.root)} && ` : '';
  return [
    ...checkLevel(report, user, `\`${user.fix}\``, project.state === 'current'),
    ...checkLevel(report, project, `\`${cdPrefix}${project.fix}\``, user.state === 'current'),
  ];
}

const isSetUp = ({ user, project }: HarnessData): boolean => user.state === 'current' || project.state === 'current';

export const hooksCheck: Check<HarnessData[]> = {
  name: 'hooks',
  async gather(context) {
    const { installation } = context;
    const chatReports = (await context.chats()).flatMap(({ name, harness, env, repository: { root } }) => {
      const reports = existsSync(root) ? inspectHarnesses({ ...installation, cwd: root, env }) : [];
      return reports.filter((it) => it.harness === harness).map((it) => ({ ...it, chat: { name, root } }));
    });
    // If a harness has an open chat, report on that chat's settings instead of just saying that it is not set up here.
    const shellReports = inspectHarnesses(installation).filter(
      ({ harness, user, project }) =>
        user.state !== 'absent' || project.state !== 'absent' || !chatReports.some((it) => it.harness === harness),
    );
    return [...shellReports.map((it) => ({ ...it, chat: null })), ...chatReports];
  },
  evaluate(allReports) {
    const findings = allReports.flatMap(checkHarness);
    return findings.filter(({ message }, index) => findings.findIndex((other) => other.message === message) === index);
  },
  summary(allReports) {
    const titles = [...new Set(allReports.filter(isSetUp).map(({ title }) => title))];
    return titles.length > 0 ? `set up for ${formatList(titles)}` : null;
  },
};
