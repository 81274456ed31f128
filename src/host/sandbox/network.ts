// The hosts that a sandbox lets through without asking.
import type { AgentSpec } from '../../home/agents.ts';
import { connectionOfUrl, formatConnection, isLoopbackHost, splitHostPattern } from '../../protocol/network-hosts.ts';
import type { Provider } from './providers.ts';

const BASE_URL_VARIABLE =
  /_(BASE_URL|API_BASE)$|^(OPENAI|ANTHROPIC|OLLAMA)_HOST$|^AZURE_OPENAI_ENDPOINT$|^AWS_ENDPOINT_URL/;

export const hostsOfUrls = (urls: string[]): string[] =>
  urls.flatMap((url) => connectionOfUrl(url.includes('://') ? url : `http://${url}`) ?? []).map(formatConnection);

export const baseUrlsIn = (variables: NodeJS.ProcessEnv): string[] =>
  Object.entries(variables).flatMap(([name, url]) => (BASE_URL_VARIABLE.test(name) && url) || []);

/** Its providers, its MCP servers and its `--network`. */
export function allowedHostsOf(agent: AgentSpec, providers: Provider[], baseUrls: string[]): string[] {
  const servers = Object.values(agent.mcpServers).flatMap((server) => (server.type === 'stdio' ? [] : server.url));
  const ofProviders = providers.flatMap(({ hosts }) => hosts);
  return [...new Set([...ofProviders, ...hostsOfUrls([...baseUrls, ...servers]), ...agent.network])];
}

export interface Forward {
  host: string;
  port: number;
}

/** The sandbox has a loopback of its own, so each allowed server on the host's needs its port forwarded. */
export function forwardsOf(hosts: string[]): Forward[] {
  const forwards = hosts
    .map(splitHostPattern)
    .flatMap(({ host, port }) => (port && isLoopbackHost(host) ? { host, port } : []));
  return [...new Map(forwards.map((forward) => [forward.port, forward])).values()];
}
