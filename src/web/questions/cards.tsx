import { ClipboardList, MessageCircleQuestion } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { QuestionView } from '../../protocol/questions.ts';
import { AskQuote } from '../needs-you/approval.tsx';
import { Card } from '../needs-you/card.tsx';
import { useNeeds } from '../needs-you/count.ts';
import { cardTitles } from '../needs-you/titles.ts';
import { useSteadyList } from '../ui/use-steady-list.ts';
import { QuestionForm } from './form.tsx';

interface Props {
  question: QuestionView;
  isGone: boolean;
  /** Whether to quote the message that the agent is working on. */
  withQuote?: boolean;
}

export function RuntimeQuestionCard({ question, isGone, withQuote }: Props): ReactNode {
  const icon = question.kind === 'plan' ? ClipboardList : MessageCircleQuestion;
  return (
    <Card icon={icon} tone="warn" title={cardTitles.runtimeQuestions(question)} since={question.since}>
      {withQuote && <AskQuote id={question.delivery} />}
      <QuestionForm question={question} isGone={isGone} />
    </Card>
  );
}

/** The questions of the agents that are working on a message, if the user may answer them. */
export function QuestionsAbout({ message }: { message: string }): ReactNode {
  const all = useNeeds()?.runtimeQuestions;
  const questions = useMemo(() => all?.filter((it) => it.message === message) ?? [], [all, message]);
  return useSteadyList(questions).map(({ item, isGone }) => (
    <RuntimeQuestionCard key={item.id} question={item} isGone={isGone} />
  ));
}
