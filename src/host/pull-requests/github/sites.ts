// Which GitHub, and which repository on it, a remote's address stands for.

export interface Site {
  /** Such as `https://github.com`. */
  web: URL;
  /** Without a trailing slash. */
  api: string;
  /** GitHub Enterprise Server, as opposed to what GitHub itself hosts. */
  isServer: boolean;
}

export interface Repository {
  owner: string;
  name: string;
}

const GITHUB_COM = 'https://github.com';
const GITHUB_COM_ALIASES = ['www.github.com', 'ssh.github.com'];
const SCP_LIKE = /^(?:[^@/]+@)?([^:/@]+):(?!\/\/)(.+)$/;
const REPOSITORY_PATH = /^\/*([\w-][\w.-]*)\/(?!\.\.?(?:\.git)?\/*$)([\w.-]+?)(?:\.git)?\/*$/i;

export const fullName = ({ owner, name }: Repository): string => `${owner}/${name}`;

export const isSameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

function siteAt(origin: string): Site {
  const web = new URL(origin);
  const isServer = web.hostname !== 'github.com' && !web.hostname.endsWith('.ghe.com');
  return { web, isServer, api: isServer ? `${web.origin}/api/v3` : `https://api.${web.hostname}` };
}

/** github.com comes first, so that it also wins if `githubUrl` is another way to write it. */
export const knownSites = (githubUrl: string | undefined): Site[] =>
  [GITHUB_COM, ...(githubUrl ? [githubUrl] : [])].map(siteAt);

function parseAddress(address: string): URL | undefined {
  const url = address.trim().replace(SCP_LIKE, 'ssh://$1/$2');
  return URL.canParse(url) ? new URL(url) : undefined;
}

function isOn({ web }: Site, { protocol, hostname, port }: URL): boolean {
  const name = GITHUB_COM_ALIASES.includes(hostname.toLowerCase()) ? 'github.com' : hostname;
  if (!isSameName(name, web.hostname)) return false;
  // Another web port is another server, but SSH always has a port of its own.
  return /^https?:$/.test(protocol) ? port === web.port : /^(ssh|git|git\+ssh|ssh\+git):$/.test(protocol);
}

/** The repository of the first address that is on `site`. */
export function findRepository(site: Site, addresses: string[]): Repository | undefined {
  for (const url of addresses.map(parseAddress)) {
    const [, owner, name] = (url && isOn(site, url) && REPOSITORY_PATH.exec(url.pathname)) || [];
    if (owner && name) return { owner, name };
  }
  return undefined;
}
