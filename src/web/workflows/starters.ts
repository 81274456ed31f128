// Starter files for a new workflow: one working example for each trigger.

const buildSource = (name: string, trigger: string[], text: string, isReply = false): string =>
  [
    `name: ${name}`,
    'trigger:',
    ...trigger.map((line) => `  ${line}`),
    'steps:',
    '  - id: ask',
    '    action: send_message',
    ...(isReply ? ['    reply_in_thread: true'] : []),
    `    text: "${text}"`,
    '',
  ].join('\n');

export function createStarters(agent: string): Record<string, string> {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return {
    'A schedule': buildSource(
      'Morning summary',
      ['on: schedule', 'cron: 30 8 * * MON-FRI', `timezone: ${timeZone}`],
      `@${agent} Sum up what happened since the last working day.`,
    ),
    'A webhook': buildSource(
      'CI failed',
      ['on: webhook', 'filter: trigger.workflow_run.conclusion == "failure"'],
      `@${agent} Find out why this failed: {{trigger.workflow_run.html_url}}`,
    ),
    'A message': buildSource(
      'Triage',
      ['on: message_posted', 'filter: str_contains(trigger.text, "P1")'],
      `@${agent} Look into what {{trigger.author}} reports.`,
      true,
    ),
    'A reaction': buildSource(
      'Second look',
      ['on: reaction_added', 'emoji: 👀'],
      `@${agent} Have a look at this.`,
      true,
    ),
  };
}
