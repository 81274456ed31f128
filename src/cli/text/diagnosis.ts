import type { Severity } from '../../admin/doctor/check.ts';
import type { Diagnosis } from '../../admin/doctor/doctor.ts';
import { paint, type Style } from '../output.ts';
import { indent, pluralize, table } from './layout.ts';

const styles: Record<Severity, Style> = { error: 'red', warning: 'yellow', info: 'cyan' };

const findingLines = ({ check, level, message, fix }: Diagnosis['findings'][number]): string[] => [
  `${paint(styles[level], level)} ${paint('dim', check)}`,
  ...indent([message, paint('bold', fix)]),
];

const uncheckedLines = ({ unchecked }: Diagnosis): string[] =>
  [...new Set(unchecked.map(({ message }) => message))].map((reason) => {
    const names = unchecked.filter(({ message }) => message === reason).map(({ check }) => check);
    return paint('dim', `Not checked, because ${reason}: ${names.join(', ')}.`);
  });

function summarize({ findings }: Diagnosis): string {
  const counts = (['error', 'warning'] as const).flatMap((level) => {
    const count = findings.filter((finding) => finding.level === level).length;
    return count > 0 ? [pluralize(count, level)] : [];
  });
  return counts.length > 0 ? `${counts.join(' and ')}.` : 'No problems found.';
}

export function diagnosisLines(diagnosis: Diagnosis, wasAskedToFix: boolean): string[] {
  const { passed, findings, repairs } = diagnosis;
  const noRepairs = wasAskedToFix && !findings.some(({ check }) => check === 'doctor.fix');
  const paragraphs = [
    table(passed.map(({ check, message }) => [paint('green', 'ok'), check, message])),
    ...findings.map(findingLines),
    uncheckedLines(diagnosis),
    repairs.length === 0 && noRepairs ? ['There is nothing for --fix to repair.'] : repairs.map((it) => it.message),
    [summarize(diagnosis)],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}
