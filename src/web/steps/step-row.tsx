import {
  Bot,
  Brain,
  ChevronRight,
  FileText,
  Globe,
  Info,
  type LucideIcon,
  MessageSquare,
  Pencil,
  Search,
  SquareTerminal,
  Wrench,
} from 'lucide-react';
import { memo, type ReactNode, useState } from 'react';
import { DETAILS_CUT_NOTE, isToolCall, type Step, type StepKind, type StepStatus } from '../../protocol/steps.ts';
import type { Tone } from '../ui/status.tsx';
import { useFollowEnd } from './use-follow-end.ts';

const KINDS: Record<StepKind, [label: string, icon: LucideIcon]> = {
  command: ['Command', SquareTerminal],
  edit: ['Edit', Pencil],
  read: ['Read', FileText],
  search: ['Search', Search],
  fetch: ['Fetch', Globe],
  subagent: ['Subagent', Bot],
  tool: ['Tool', Wrench],
  remark: ['Remark', MessageSquare],
  thought: ['Thought', Brain],
  notice: ['Notice', Info],
};

const TONES: Record<StepStatus, Tone> = { running: 'busy', done: 'quiet', failed: 'bad', unfinished: 'quiet' };

const DIFF_CLASSES: Record<string, string> = { '+': 'diff-added', '-': 'diff-removed', '@': 'diff-path' };

function Block({
  label,
  isLive = false,
  children,
}: {
  label: string;
  isLive?: boolean;
  children: ReactNode;
}): ReactNode {
  const { ref, onScroll } = useFollowEnd<HTMLPreElement>(isLive);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex lint/a11y/useSemanticElements: it scrolls, so it needs the focus
    <pre className="step-block" role="group" aria-label={label} tabIndex={0} ref={ref} onScroll={onScroll}>
      {children}
    </pre>
  );
}

const diffLines = (text: string): ReactNode =>
  text.split('\n').map((line, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a line has no id, and no state to keep
    <span key={index} className={`diff-line ${DIFF_CLASSES[line.charAt(0)] ?? ''}`}>
      {line.replace(/^@@ /, '')}
    </span>
  ));

function Details({ step: { kind, status, title, input, output, diff, isCut } }: { step: Step }): ReactNode {
  if (!isToolCall(kind)) return <p className="step-text">{output || title}</p>;
  return (
    <>
      {input && (
        <Block label={kind === 'command' ? 'Command' : 'Input'}>{kind === 'command' ? `$ ${input}` : input}</Block>
      )}
      {diff && <Block label="Diff">{diffLines(diff.text)}</Block>}
      {output && (
        <Block label="Output" isLive={status === 'running'}>
          {output}
        </Block>
      )}
      {!diff && !output && !isCut && (
        <p className="step-text">{status === 'running' ? 'No output yet.' : 'No output to show.'}</p>
      )}
    </>
  );
}

/** One line, which opens to the step's details. Those are rendered only then, because a turn can have many steps. */
export const StepRow = memo(function StepRow({ step, onOpen }: { step: Step; onOpen: () => void }): ReactNode {
  const [isExpanded, setExpanded] = useState(false);
  const { kind, status, title, diff, isCut } = step;
  const [label, Icon] = KINDS[kind];
  function toggle(): void {
    if (!isExpanded) onOpen();
    setExpanded(!isExpanded);
  }
  return (
    <li className="step" data-kind={kind} data-tone={TONES[status]}>
      <button type="button" aria-expanded={isExpanded} onClick={toggle}>
        <Icon role="img" aria-label={label} />
        <span className="step-title truncate">{title}</span>
        {diff && (
          <span className="step-counts">
            <span data-tone="good">+{diff.added}</span> <span data-tone="bad">−{diff.removed}</span>
          </span>
        )}
        {status !== 'done' && <span className="step-status">{status}</span>}
        <ChevronRight />
      </button>
      {isExpanded && (
        <div className="step-details">
          <Details step={step} />
          {isCut && <p className="step-text">{DETAILS_CUT_NOTE}</p>}
        </div>
      )}
    </li>
  );
});
