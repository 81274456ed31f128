import type { ReactNode } from 'react';
import type { ResetEffects } from '../../protocol/operations/keys.ts';
import { TextWithCode } from '../ui/text.tsx';

function describeEffects({ name, hosts, agents, outsideAgents, listedBy, hasRecoveryCode }: ResetEffects): string[] {
  const about = (names: string[], text: string): string[] =>
    names.length > 0 ? [`${text}: ${names.join(', ')}.`] : [];
  return [
    `Every other device is signed out, and ${name}'s unused links and tokens are revoked.`,
    ...(hasRecoveryCode ? [`${name}'s recovery code stops working.`] : []),
    ...about(hosts, 'These hosts obey the new key only after `wilco hosts confirm` is run on their machines'),
    ...about(agents, `Until then, ${name} cannot ask or control these agents, or read their memory`),
    ...about(
      outsideAgents,
      'These outside agents need a new attestation, and the new key cannot read their earlier memory',
    ),
    ...about(listedBy, `These agents accept work from ${name} only once their owners allow it again`),
    'The reset is announced in the workspace.',
  ];
}

/** What a reset keeps and what it cannot, for the admin who makes the link and for the person who uses it. */
export function ResetEffectsList({ effects }: { effects: ResetEffects }): ReactNode {
  return (
    <>
      <p>The link gives {effects.name}'s account a new key. Its channels, DMs and history stay, but:</p>
      <ul className="consequences">
        {describeEffects(effects).map((text) => (
          <li key={text}>
            <TextWithCode text={text} />
          </li>
        ))}
      </ul>
    </>
  );
}
