// The systemd and launchd files that keep `wilco up` running. Paths and values are escaped, so both take them
// literally.
import { join } from 'node:path';
import { SECOND } from '../protocol/time.ts';
import { CLOSE_TIMEOUT_MS, TURN_GRACE_MS } from './keeper/shutdown.ts';

export interface SystemService {
  name: string;
  command: string[];
  env: Record<string, string>;
  /** Where standard error goes, if the manager keeps no log of its own. */
  log: string;
}

export interface ServiceManager {
  /** The path of the service file. */
  path(name: string): string;
  text(service: SystemService): string;
  install(name: string): string[][];
  remove(name: string): string[][];
  /** Advice to show the user after installing. */
  advice: string;
}

const STOP_SECONDS = (TURN_GRACE_MS + 3 * CLOSE_TIMEOUT_MS) / SECOND;

const quoteForSystemd = (text: string): string => JSON.stringify(text).replaceAll('%', '%%');

export const systemd = (configHome: string): ServiceManager => ({
  path: (name) => join(configHome, 'systemd', 'user', `${name}.service`),
  text: ({ command, env }) =>
    [
      '[Unit]',
      'Description=Wilco',
      'StartLimitIntervalSec=0',
      '',
      '[Service]',
      // systemd expands dollar signs only in this line.
      `ExecStart=${command.map((arg) => quoteForSystemd(arg).replaceAll('$', () => '$$')).join(' ')}`,
      ...Object.entries(env).map(([name, value]) => `Environment=${quoteForSystemd(`${name}=${value}`)}`),
      // Not "always": `wilco down` makes the keeper exit cleanly, and it should stay stopped.
      'Restart=on-failure',
      'RestartSec=5',
      // The keeper stops its children in order, and lets running turns finish.
      'KillMode=mixed',
      // An agent's build that runs out of memory must not bring down the workspace.
      'OOMPolicy=continue',
      `TimeoutStopSec=${STOP_SECONDS}`,
      '',
      '[Install]',
      'WantedBy=default.target',
      '',
    ].join('\n'),
  install: (name) =>
    [['daemon-reload'], ['enable', name], ['restart', name]].map((args) => ['systemctl', '--user', ...args]),
  remove: (name) => [['systemctl', '--user', 'disable', '--now', name]],
  advice: 'To keep it running while you are logged out, run `loginctl enable-linger`.',
});

const escapeXml = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const plistString = (text: string): string => `<string>${escapeXml(text)}</string>`;
const plistEntry = (key: string, value: string): string => `<key>${escapeXml(key)}</key>${value}`;

export function launchd(userHome: string, uid: number): ServiceManager {
  const path = (name: string): string => join(userHome, 'Library', 'LaunchAgents', `${name}.plist`);
  return {
    path,
    text: ({ name, command, env, log }) =>
      [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<plist version="1.0"><dict>',
        plistEntry('Label', plistString(name)),
        plistEntry('ProgramArguments', `<array>${command.map(plistString).join('')}</array>`),
        plistEntry(
          'EnvironmentVariables',
          `<dict>${Object.entries(env)
            .map(([key, value]) => plistEntry(key, plistString(value)))
            .join('')}</dict>`,
        ),
        plistEntry('RunAtLoad', '<true/>'),
        plistEntry('KeepAlive', `<dict>${plistEntry('SuccessfulExit', '<false/>')}</dict>`),
        plistEntry('ExitTimeOut', `<integer>${STOP_SECONDS}</integer>`),
        plistEntry('StandardErrorPath', plistString(log)),
        '</dict></plist>',
        '',
      ].join('\n'),
    install: (name) => [['launchctl', 'bootstrap', `gui/${uid}`, path(name)]],
    remove: (name) => [['launchctl', 'bootout', `gui/${uid}/${name}`]],
    advice: 'It runs while you are logged in.',
  };
}
