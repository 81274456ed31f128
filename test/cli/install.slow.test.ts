// Help texts, shell completion and uninstalling.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findCompletions } from '../../src/cli/completion.ts';
import { loadProgram } from '../../src/cli/program.ts';
import { Machine } from '../support/machine.ts';
import { describeWith, fish, zsh } from '../support/needs.ts';
import { isAlive } from '../support/processes.ts';
import { BIN } from '../support/programs.ts';

const program = await loadProgram();

const subcommandsOf = (command, path = []) =>
  command
    .createHelp()
    .visibleCommands(command)
    .flatMap((it) => [{ command: it, path: [...path, it.name()] }, ...subcommandsOf(it, [...path, it.name()])]);

test("every command's help opens with an example of it, whose flags exist", () => {
  expect(subcommandsOf(program).length).toBeGreaterThan(80);
  for (const { command, path } of subcommandsOf(program)) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help.split('\n\n')[0], path.join(' ')).toMatch(new RegExp(`^Examples:\\n  .*wilco ${path.join(' ')}\\b`));
    for (const [, line] of help.matchAll(/^ {2}wilco (.*)$/gm)) {
      // What follows `--` is another program's.
      const words = line
        .replace(/"[^"]*"|'[^']*'/g, 'TEXT')
        .replace(/ -- .*/, '')
        .split(' ');
      const flags = words.filter((word) => /^--\w/.test(word));
      expect(findCompletions(program, [...words, 'TEXT', '--']), line).toEqual(expect.arrayContaining(flags));
    }
  }
});

describe('completion', () => {
  test.each([
    ['ag', ['agents']],
    ['agents res', ['restart']],
    ['--json agents res', ['restart']],
    ['send general hello --re', ['--reply-to']],
    ['agents status --js', ['--json']],
    ['setup c', ['claude', 'codex']],
    ['setup claude ', []],
    ['up --key-file ', []],
    ['kee', []],
  ])('of "%s"', (line, expected) => {
    expect(findCompletions(program, line.split(' '))).toEqual(expected);
  });

  /** Runs a script in a shell that has loaded the completions. They are appended to a file with no final newline. */
  function inShell(shell: string, script: string) {
    const { dir, env } = new Machine();
    symlinkSync(BIN, join(dir, 'wilco'));
    const setUp = `printf 'true' > rc; wilco completions ${shell} >> rc; source ./rc`;
    const options = { cwd: dir, env: { ...env, PATH: `${dir}:${env.PATH}` }, encoding: 'utf8' };
    return execFileSync(shell, ['-c', `${setUp}\n${script}`], options);
  }

  test('works in bash', () => {
    const tab = (line) => `COMP_WORDS=(${line}); COMP_CWORD=2; _wilco; echo "\${COMPREPLY[*]}"`;
    expect(inShell('bash', `${tab("wilco service ''")}\n${tab('wilco down --n')}`)).toBe('install remove\n--now\n');
  });

  describeWith(zsh, 'in zsh', () => {
    test('works where completion was not yet turned on', () => {
      const tab = "compadd() { print -- $@[2,-1] }; words=(wilco service ''); CURRENT=3; $_comps[wilco]";
      expect(inShell('zsh', tab)).toBe('install remove\n');
    });
  });

  describeWith(fish, 'in fish', () => {
    test('works, and offers files if it has nothing else to suggest', () => {
      expect(inShell('fish', 'complete -C "wilco agents res"; complete -C "wilco restore r"')).toMatch(
        /^restart\nrc\b/,
      );
    });
  });
});

describe('uninstall', () => {
  const OWN_SETTINGS = '{\n  // Mine.\n  "model": "opus"\n}\n';

  async function createInstallation() {
    const machine = new Machine();
    const settings = join(machine.dir, '.claude', 'settings.json');
    mkdirSync(join(machine.dir, '.claude'));
    writeFileSync(settings, OWN_SETTINGS);
    await machine.up();
    await machine.wilco('setup', 'claude');
    return { machine, settings };
  }

  test("stops everything, restores the harnesses' settings, and keeps the workspace until --purge", async () => {
    const { machine, settings } = await createInstallation();
    await machine.wilco('setup', 'codex');
    await machine.wilco('ask', 'doctor', 'How are things?');
    const { relay } = await machine.wilco('status');

    expect(await machine.wilco('uninstall')).toMatchObject({ ended: ['keeper', 'host', 'relay'], purged: false });
    expect(isAlive(relay.pid)).toBe(false);
    expect(readFileSync(settings, 'utf8')).toBe(OWN_SETTINGS);
    expect(readdirSync(join(machine.dir, '.codex'))).toEqual([]);
    expect(existsSync(machine.home.keyPath('relay'))).toBe(true);

    expect(await machine.wilco('uninstall', '--purge')).toMatchObject({ settings: [], purged: true, warnings: [] });
    expect(existsSync(machine.home.dir)).toBe(false);
  });

  test('changes nothing while a file is unreadable, and purges nothing that it did not make', async () => {
    const { machine, settings } = await createInstallation();
    const good = readFileSync(settings);
    writeFileSync(settings, '{ "hooks": ');
    writeFileSync(machine.home.path('notes.txt'), 'mine');
    expect((await machine.run(['uninstall', '--purge'])).stderr).toContain(`${settings} cannot be read`);
    expect((await machine.wilco('status')).reachable).toBe(true);

    writeFileSync(settings, good);
    expect((await machine.wilco('uninstall', '--purge')).warnings).toEqual([expect.stringContaining('notes.txt')]);
    expect(readdirSync(machine.home.dir)).toEqual(['notes.txt']);
  });

  test('does not purge a folder that has no workspace', async () => {
    const machine = new Machine();
    mkdirSync(machine.home.path('files'), { recursive: true });
    expect(await machine.wilco('uninstall', '--purge')).toMatchObject({ purged: false });
    expect(readdirSync(machine.home.dir)).toEqual(['files']);
  });
});
