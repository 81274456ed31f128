// Finds the settings that an agent's runtime cannot honour. `agents add` refuses them, but an older agent may have them.
import type { HostedAgent } from '../../../home/agents.ts';
import { findIgnoredSettings } from '../../../host/provision/supported.ts';
import { type Check, warning } from '../check.ts';

export const ignoredSettingsCheck: Check<HostedAgent[]> = {
  name: 'agent settings',
  async gather(context) {
    const agents = (await context.agents()).filter((agent) => findIgnoredSettings(agent).length > 0);
    return agents.length > 0 ? agents : null;
  },
  evaluate: (agents) =>
    agents.flatMap((agent) =>
      findIgnoredSettings(agent).map(({ problem }) =>
        warning('agent.ignored', `${agent.name}: ${problem}`, `Change it with \`wilco agents edit ${agent.name}\`.`),
      ),
    ),
  summary: () => 'each runtime honours its settings',
};
