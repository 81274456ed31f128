// The files by which systemd and launchd keep `wilco up` running. Paths and values stay text in both.
import { join } from 'node:path';
import { SECOND } from '../protocol/time.ts';
import { CLOSING, GRACE } from './keeper/shutdown.ts';

export interface Service {
  name: string;
  command: string[];
  env: Record<string, string>;
  /** Where standard error goes, if the manager keeps no log of its own. */
  log: string;
}

export interface Manager {
  /** Where the file goes. */
  path(name: string): string;
  text(service: Service): string;
  install(name: string): string[][];
  remove(name: string): string[][];
  /** What a user should know, once it is installed. */
  advice: string;
}

const STOP_SECONDS = (GRACE + 3 * CLOSING) / SECOND;

const unitWord = (text: string): string => JSON.stringify(text).replaceAll('%', '%%');

export const systemd = (configHome: string): Manager => ({
  path: (name) => join(configHome, 'systemd', 'user', `${name}.service`),
  text: ({ command, env }) =>
    [
      '[Unit]',
      'Description=Wilco',
      'StartLimitIntervalSec=0',
      '',
      '[Service]',
      // Only here does systemd expand a dollar sign.
      `ExecStart=${command.map((word) => unitWord(word).replaceAll('$', () => '$$')).join(' ')}`,
      ...Object.entries(env).map(([name, value]) => `Environment=${unitWord(`${name}=${value}`)}`),
      // Not "always": `wilco down` ends the keeper well, and should stand.
      'Restart=on-failure',
      'RestartSec=5',
      // The keeper ends its children in order, and lets running turns finish.
      'KillMode=mixed',
      // An agent's build that runs out of memory must not take the workspace with it.
      'OOMPolicy=continue',
      `TimeoutStopSec=${STOP_SECONDS}`,
      '',
      '[Install]',
      'WantedBy=default.target',
      '',
    ].join('\n'),
  install: (name) =>
    [['daemon-reload'], ['enable', name], ['restart', name]].map((words) => ['systemctl', '--user', ...words]),
  remove: (name) => [['systemctl', '--user', 'disable', '--now', name]],
  advice: 'To keep it running while you are logged out, run `loginctl enable-linger`.',
});

const xml = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const string = (text: string): string => `<string>${xml(text)}</string>`;
const entry = (key: string, value: string): string => `<key>${xml(key)}</key>${value}`;

export function launchd(userHome: string, uid: number): Manager {
  const path = (name: string): string => join(userHome, 'Library', 'LaunchAgents', `${name}.plist`);
  return {
    path,
    text: ({ name, command, env, log }) =>
      [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<plist version="1.0"><dict>',
        entry('Label', string(name)),
        entry('ProgramArguments', `<array>${command.map(string).join('')}</array>`),
        entry(
          'EnvironmentVariables',
          `<dict>${Object.entries(env)
            .map(([key, value]) => entry(key, string(value)))
            .join('')}</dict>`,
        ),
        entry('RunAtLoad', '<true/>'),
        entry('KeepAlive', `<dict>${entry('SuccessfulExit', '<false/>')}</dict>`),
        entry('ExitTimeOut', `<integer>${STOP_SECONDS}</integer>`),
        entry('StandardErrorPath', string(log)),
        '</dict></plist>',
        '',
      ].join('\n'),
    install: (name) => [['launchctl', 'bootstrap', `gui/${uid}`, path(name)]],
    remove: (name) => [['launchctl', 'bootout', `gui/${uid}/${name}`]],
    advice: 'It runs while you are logged in.',
  };
}
