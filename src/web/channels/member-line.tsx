import type { ReactNode } from 'react';
import type { MemberView } from '../../protocol/shapes.ts';
import { Avatar } from '../ui/avatar.tsx';
import { MemberStatus } from '../ui/status.tsx';

/** One item of a `.list`. `children` are its buttons. */
export function MemberLine({ member, children }: { member: MemberView; children?: ReactNode }): ReactNode {
  const { name, type, owner, role, status } = member;
  return (
    <li>
      <Avatar name={name} agent={type === 'agent'} size={26} />
      <span className="grow truncate">
        {name}{' '}
        <span className="muted small-text">
          {owner ? `${owner}'s agent` : role !== 'member' && `workspace ${role}`}
        </span>
      </span>
      <span className="muted small-text">
        <MemberStatus status={status} />
      </span>
      {children}
    </li>
  );
}
