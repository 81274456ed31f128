import type { ReactNode } from 'react';
import { formatLink, parseLink } from '../../protocol/links.ts';
import { CopyField } from '../ui/copy.tsx';
import { Loading } from '../ui/states.tsx';
import { AuthCard } from './card.tsx';
import { DeadLink } from './dead-link.tsx';
import { useLinkCheck } from './use-link-check.ts';

export function Pair(): ReactNode {
  const check = useLinkCheck();
  if (!check) return <Loading />;
  if (check.problem) return <DeadLink title="This pairing link does not work" error={check.problem} />;
  // The command is pasted into a shell, so it takes nothing from the address but word characters.
  const code = parseLink(location.href).code.replace(/\W/g, '');
  return (
    <AuthCard title="This link pairs a host">
      <CopyField
        label="Run this on the machine that will run your agents"
        text={`wilco hosts pair ${formatLink(location.origin, 'pair', code)}`}
      />
    </AuthCard>
  );
}
