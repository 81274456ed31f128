import type { ReactNode } from 'react';
import type { ResetEffects } from '../../protocol/operations/keys.ts';
import { describeResetLosses } from '../../protocol/reset-text.ts';
import { TextWithCode } from '../ui/text.tsx';

export function ResetEffectsList({ effects }: { effects: ResetEffects }): ReactNode {
  return (
    <>
      <p>The link gives {effects.name}'s account a new key. Its channels, DMs and history stay, but:</p>
      <ul className="consequences">
        {describeResetLosses(effects).map((text) => (
          <li key={text}>
            <TextWithCode text={text} />
          </li>
        ))}
      </ul>
    </>
  );
}
