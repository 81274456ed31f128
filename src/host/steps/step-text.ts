// Makes a runtime's texts safe to show, and short enough.
import { escapeControlCharacters } from '../../protocol/control.ts';
import { type PlanItem, stepLimits } from '../../protocol/steps.ts';
import { toPlainText } from '../core/plain-text.ts';
import { BoundedText, copyOf, cutMiddle } from './bounded-text.ts';

/** For commands and diffs, where a control character could hide what was run or written. */
const withVisibleControls = (text: string): string =>
  text.replaceAll('\r\n', '\n').split('\t').map(escapeControlCharacters).join('\t');

/** Cuts first, so that the work is bounded, and again if the escapes made the text too long. */
export function toVerbatim(text: string, limit: number): string {
  const cut = new BoundedText(limit).append(text);
  const shown = cut.toString(withVisibleControls);
  return shown.length > cut.toString().length ? cutMiddle(shown, limit) : shown;
}

/** The start of a text, on one line. */
export function toTitle(text: string): string {
  const start = text.slice(0, 10 * stepLimits.title);
  const line = toPlainText(start.replaceAll('\r', ' '))
    .replace(/\p{Bidi_Control}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
  if (line.length <= stepLimits.title) return copyOf(line);
  return copyOf(`${line.slice(0, stepLimits.title - 1).replace(/[\ud800-\udbff]$/, '')}…`);
}

export function boundPlan(items: PlanItem[]): PlanItem[] {
  const kept = items.slice(0, stepLimits.planItems).map(({ text, status }) => ({ text: toTitle(text), status }));
  const rest = items.slice(stepLimits.planItems);
  if (rest.length === 0) return kept;
  const status = rest.every((item) => item.status === 'completed') ? 'completed' : 'pending';
  return [...kept, { text: `… and ${rest.length} more`, status }];
}
