import type { ReactNode } from 'react';

/** `data-tone` on any element gives it the CSS variables `--tone` and `--tone-soft`. */
export type Tone = 'quiet' | 'good' | 'busy' | 'warn' | 'bad';

const tones: Record<string, Tone> = {
  online: 'good',
  idle: 'good',
  starting: 'busy',
  working: 'busy',
  away: 'warn',
  stalled: 'warn',
  held: 'warn',
  stopped: 'warn',
  crashed: 'bad',
};

/** For an agent's status or a person's presence. */
export const statusTone = (status: string): Tone => tones[status] ?? 'quiet';

/** A coloured dot with a label, so that colour is never the only signal. */
export function Status({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="status">
      <span className="dot" data-tone={tone} />
      {children}
    </span>
  );
}

export const MemberStatus = ({ status }: { status: string }): ReactNode => (
  <Status tone={statusTone(status)}>{status}</Status>
);
