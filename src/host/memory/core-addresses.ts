import { MemoryCipher } from '../../client/memory-cipher.ts';
import type { HostedAgent } from '../../home/agents.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import { MAX_CORE_ADDRESSES } from '../../protocol/host-operations.ts';
import { CORE_SLUG } from '../../protocol/memory.ts';

/** A heartbeat's `coreMemory`. If the owner has had more keys than fit, each turn asks for the memory instead. */
export function coreAddressesOf(agents: HostedAgent[], { trusted }: OwnerKeys): Record<string, string[]> {
  if (trusted.length > MAX_CORE_ADDRESSES) return {};
  return Object.fromEntries(
    agents.map(({ key }) => [key.pubkey, trusted.map((owner) => new MemoryCipher(key, owner).address(CORE_SLUG))]),
  );
}
