import type { ResetEffects } from './operations/keys.ts';

/** What a reset cannot keep, for the admin who makes the link and for the person who uses it. */
export function describeResetLosses(effects: ResetEffects): string[] {
  const { name, hosts, agents, outsideAgents, listedBy, hasRecoveryCode } = effects;
  const about = (names: string[], text: string): string[] =>
    names.length > 0 ? [`${text}: ${names.join(', ')}.`] : [];
  return [
    `Every other device is signed out, and ${name}'s tokens and unused links are revoked.`,
    ...(hasRecoveryCode ? ['The recovery code stops working. Logging in with it instead avoids what follows.'] : []),
    ...about(
      hosts,
      'These hosts obey the new key only once `wilco hosts confirm` is run on each, or `wilco login` uses the link there',
    ),
    ...about(agents, `Until then, ${name} cannot ask or control these agents, or read their memory`),
    ...(agents.length > 0 ? ['If their host is lost, so is their memory.'] : []),
    ...about(
      outsideAgents,
      'These outside agents must be added again, and the new key cannot read their earlier memory',
    ),
    ...about(listedBy, `The owners of these agents must name ${name} in \`--respond-to\` again`),
    'The reset is announced in the workspace.',
  ];
}
