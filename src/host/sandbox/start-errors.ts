// Says why a sandbox cannot start, and what fixes it.
import { existsSync, readFileSync } from 'node:fs';

export interface Machine {
  /** Ubuntu's rule that only programs with an AppArmor profile may create user namespaces. */
  restrictsNamespaces: boolean;
  isContainer: boolean;
}

const APPARMOR_SETTING = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

export const inspectMachine = (): Machine => ({
  restrictsNamespaces: existsSync(APPARMOR_SETTING) && readFileSync(APPARMOR_SETTING, 'utf8').trim() === '1',
  isContainer: ['/.dockerenv', '/run/.containerenv'].some(existsSync) || 'KUBERNETES_SERVICE_HOST' in process.env,
});

const INSTALL = 'Install its programs: `sudo apt-get install bubblewrap socat ripgrep`';
const APPARMOR =
  "Ubuntu's AppArmor rule forbids the namespaces that it needs. Allow them: `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, and put that setting in /etc/sysctl.d/";
const CONTAINER =
  'A container must allow the namespaces that it needs. With Docker, add `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`';
const NAMESPACES =
  'It needs user namespaces. Allow them: `sudo sysctl -w user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1`';

function fixesFor(cause: string, { restrictsNamespaces, isContainer }: Machine): string[] {
  if (/not (installed|found)/.test(cause)) return [INSTALL];
  if (!/namespace|uid.map|Operation not permitted|Permission denied|CAP_SETFCAP/i.test(cause)) return [];
  // A container shares the kernel's rule, so both may apply.
  const fixes = [...(restrictsNamespaces ? [APPARMOR] : []), ...(isContainer ? [CONTAINER] : [])];
  return fixes.length > 0 ? fixes : [NAMESPACES, 'On Ubuntu 24.04 or in a container, see docs/sandbox.md'];
}

export const explainStartError = (cause: string, machine: Machine): string =>
  [
    `The sandbox cannot start: ${cause.replace(/\s+/g, ' ').replace(/\.$/, '')}`,
    ...fixesFor(cause, machine),
    'To let the agent run unconfined instead, give it --no-sandbox with `wilco agents add` or `wilco agents edit`.',
  ].join('. ');
