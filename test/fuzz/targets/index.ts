import { hostTargets } from './host.ts';
import { textTargets } from './text.ts';
import { webTargets } from './web.ts';
import { workflowTargets } from './workflows.ts';

export const targets = [...workflowTargets, ...textTargets, ...hostTargets, ...webTargets];
