import { MINUTE } from '../../protocol/time.ts';

const describeCode = (name: string, code: string): string => `Your recovery code for Wilco

Workspace: ${location.origin}
Handle:    ${name}
Code:      ${code}

If your key is lost or stolen, open the workspace in a browser, choose
"Use a recovery code", and give it this file or the code. Or, in a terminal:

    wilco login ${location.origin} --recovery-file THIS-FILE

Anyone who has this code can take over your account. Keep it away from the
devices that you sign in on: in a password manager, or on paper.
`;

export function downloadRecoveryFile(name: string, code: string): void {
  const href = URL.createObjectURL(new Blob([describeCode(name, code)], { type: 'text/plain' }));
  const download = `wilco-recovery-${name}-${location.hostname}.txt`;
  Object.assign(document.createElement('a'), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), MINUTE);
}
