// Turns Wilco's rules into sandbox-runtime's configuration.
import type { SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';

import type { FileAccess } from './file-access.ts';
import { isWithinAny } from './paths.ts';

export function filesystemConfig(access: FileAccess, proxyFolder: string): SandboxRuntimeConfig['filesystem'] {
  const { hidden, readable, writable, readOnly } = access;
  // A readable folder is mounted over a writable one inside it. Hiding the inner one has it mounted again afterwards.
  const nested = writable.filter((folder) => isWithinAny(readable, folder));
  return {
    denyRead: [...hidden, ...nested],
    allowRead: [...readable, ...writable, proxyFolder],
    allowWrite: writable,
    denyWrite: readOnly,
    // The library's own rule for `.git` would stop an agent from configuring its store on macOS.
    allowGitConfig: true,
  };
}

export const networkConfig = (
  hosts: string[],
  channel: { address: string; path: string },
  unixSockets: boolean,
): SandboxRuntimeConfig['network'] => ({
  allowedDomains: [...hosts, channel.address],
  deniedDomains: [],
  mitmProxy: { socketPath: channel.path, domains: [channel.address] },
  allowAllUnixSockets: unixSockets,
});

const PROC_MOUNT = ' --proc /proc ';

/**
 * Root may write the kernel's settings with no capability, and some of them name programs that the kernel runs outside
 * any sandbox. The library has no option for this, so the mount is added to its command line.
 */
export function withKernelSettingsReadOnly(line: string): string {
  const at = line.lastIndexOf(PROC_MOUNT) + PROC_MOUNT.length;
  if (at < PROC_MOUNT.length)
    throw new Error("its command line has no /proc, so the kernel's settings cannot be protected");
  return `${line.slice(0, at)}--ro-bind /proc/sys /proc/sys ${line.slice(at)}`;
}
