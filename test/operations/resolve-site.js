// Loaded into a process, this gives it what a line in /etc/hosts would: the test's site is this machine.
import dns from 'node:dns';

const { lookup } = dns;
dns.lookup = (name, ...rest) => lookup(name === 'chat.wilco.test' ? '127.0.0.1' : name, ...rest);
