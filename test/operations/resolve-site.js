// Preloaded into a process to resolve the test's site to this machine, as a line in /etc/hosts would.
import dns from 'node:dns';

const { lookup } = dns;
dns.lookup = (name, ...rest) => lookup(name === 'chat.wilco.test' ? '127.0.0.1' : name, ...rest);
