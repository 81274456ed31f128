import { existsSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { Home } from '../home/home.ts';
import { addExamples } from './help.ts';
import { isJson, useJson } from './output.ts';
import { checkPeopleOnly, commandPath } from './people-only.ts';
import { setActingChat } from './session.ts';
import { checkTokenCommand } from './token-session.ts';
import { findCommand, usageError } from './usage-error.ts';

interface CommandGroup {
  heading: string;
  commands: string[];
  load: () => Promise<{ register(program: Command, loadProgram: () => Promise<Command>): void }>;
}

/** In the order of the help. A group is loaded only when one of its commands is called. */
const groups: CommandGroup[] = [
  { heading: 'Talk:', commands: ['ask', 'wait'], load: () => import('./commands/ask.ts') },
  { heading: 'Talk:', commands: ['send', 'reply', 'edit', 'delete'], load: () => import('./commands/write.ts') },
  { heading: 'Talk:', commands: ['read', 'search'], load: () => import('./commands/read.ts') },
  { heading: 'Talk:', commands: ['download'], load: () => import('./commands/download.ts') },
  { heading: 'Review:', commands: ['tasks', 'task'], load: () => import('./commands/tasks.ts') },
  { heading: 'Review:', commands: ['diff'], load: () => import('./commands/diff.ts') },
  { heading: 'Review:', commands: ['land', 'auto-push', 'discard', 'check'], load: () => import('./commands/land.ts') },
  { heading: 'Review:', commands: ['usage'], load: () => import('./commands/usage.ts') },
  { heading: 'Follow up:', commands: ['why'], load: () => import('./commands/why.ts') },
  {
    heading: 'Follow up:',
    commands: ['inbox', 'sent', 'retry', 'cancel', 'resume', 'ack'],
    load: () => import('./commands/deliveries.ts'),
  },
  { heading: 'Follow up:', commands: ['approvals', 'approve', 'deny'], load: () => import('./commands/approvals.ts') },
  { heading: 'Follow up:', commands: ['rules'], load: () => import('./commands/rules.ts') },
  { heading: 'Follow up:', commands: ['questions', 'answer'], load: () => import('./commands/questions.ts') },
  { heading: 'Talk:', commands: ['workflows'], load: () => import('./commands/workflows.ts') },
  { heading: 'Follow up:', commands: ['notify'], load: () => import('./commands/notify.ts') },
  { heading: 'Agents, people and channels:', commands: ['agents'], load: () => import('./commands/agents.ts') },
  { heading: 'Agents, people and channels:', commands: ['mem'], load: () => import('./commands/mem.ts') },
  { heading: 'Agents, people and channels:', commands: ['channels'], load: () => import('./commands/channels.ts') },
  { heading: 'Agents, people and channels:', commands: ['huddles'], load: () => import('./commands/huddles.ts') },
  {
    heading: 'Agents, people and channels:',
    commands: ['who', 'members', 'invite'],
    load: () => import('./commands/members.ts'),
  },
  { heading: 'Agents, people and channels:', commands: ['invites'], load: () => import('./commands/invites.ts') },
  { heading: 'Agents, people and channels:', commands: ['tokens'], load: () => import('./commands/tokens.ts') },
  { heading: 'Agents, people and channels:', commands: ['audit'], load: () => import('./commands/audit.ts') },
  {
    heading: 'Agents, people and channels:',
    commands: ['login', 'open'],
    load: () => import('./commands/login.ts'),
  },
  { heading: 'Agents, people and channels:', commands: ['key'], load: () => import('./commands/key.ts') },
  {
    heading: 'Terminal chats:',
    commands: ['join', 'leave', 'recv', 'rooms'],
    load: () => import('./commands/chats.ts'),
  },
  { heading: 'Terminal chats:', commands: ['drift'], load: () => import('./commands/drift.ts') },
  { heading: 'Terminal chats:', commands: ['lease'], load: () => import('./commands/file-leases.ts') },
  { heading: 'Run:', commands: ['up', 'keeper', 'down'], load: () => import('./commands/up.ts') },
  { heading: 'Run:', commands: ['backup', 'restore', 'relocate'], load: () => import('./commands/backup.ts') },
  { heading: 'Run:', commands: ['retention'], load: () => import('./commands/retention.ts') },
  { heading: 'Run:', commands: ['service'], load: () => import('./commands/service.ts') },
  { heading: 'Run:', commands: ['status', 'report'], load: () => import('./commands/status.ts') },
  { heading: 'Run:', commands: ['doctor'], load: () => import('./commands/doctor.ts') },
  { heading: 'Run:', commands: ['relay', 'host'], load: () => import('./commands/relay-and-host.ts') },
  { heading: 'Run:', commands: ['hosts'], load: () => import('./commands/hosts.ts') },
  { heading: 'Terminal chats:', commands: ['setup', 'hook'], load: () => import('./commands/setup.ts') },
  { heading: 'Run:', commands: ['mcp'], load: () => import('./commands/mcp.ts') },
  { heading: 'Run:', commands: ['completions'], load: () => import('./commands/completions.ts') },
  { heading: 'Run:', commands: ['uninstall'], load: () => import('./commands/uninstall.ts') },
];

async function resumeKeyChangeIfAny(): Promise<void> {
  const home = new Home();
  if (existsSync(home.nextKeyPath())) await (await import('./key-changes.ts')).resumeKeyChange(home);
}

function createProgram(): Command {
  const program = new Command('wilco')
    .description('A chat workspace for people and coding agents. Every mention gets an answer, or a reason why not.')
    .version(manifest.version, '--version', 'print the version')
    .option('--json', 'print JSON, for scripts')
    .option('--session <id>', 'act as this terminal chat')
    .helpOption('-h, --help', 'show this help')
    .helpCommand(false)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined, writeErr: (text) => isJson() || process.stderr.write(text) })
    .exitOverride()
    .hook('preAction', (_, command) => checkTokenCommand(commandPath(command).join(' '), command.optsWithGlobals()))
    .hook('preAction', (_, command) => checkPeopleOnly(command))
    .hook('preAction', resumeKeyChangeIfAny)
    .on('option:json', useJson)
    .on('option:session', setActingChat);
  return addExamples(
    program,
    'up --detach',
    'ask doctor "How are things?"',
    'send general "@scout check CI"',
    'why 3fa2b1c4',
    'diff 3fa2b1c4',
    'land 3fa2b1c4',
  );
}

/**
 * A command given without a subcommand, such as `wilco agents`, runs its `list`, `ls` or `status`. Commander's own
 * default command is not used, because it would swallow typos.
 */
function findDefaultSubcommand(program: Command, [word, ...rest]: string[]): string | undefined {
  const parent = rest.length === 0 ? program.commands.find((it) => it.name() === word) : undefined;
  return parent?.commands.map((it) => it.name()).find((name) => ['list', 'ls', 'status'].includes(name));
}

export async function loadProgram(groupsToLoad = groups): Promise<Command> {
  const program = createProgram();
  for (const { heading, load } of groupsToLoad) (await load()).register(program.commandsGroup(heading), loadProgram);
  return program;
}

export async function runProgram(argv: string[]): Promise<void> {
  const args = argv.length === 0 || argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv;
  const words = args.filter((arg, index) => !arg.startsWith('-') && args[index - 1] !== '--session');
  const group = groups.find(({ commands }) => commands.some((name) => name === words[0]));
  const program = await loadProgram(group && [group]);
  const defaultSubcommand =
    args.includes('--help') || args.includes('-h') ? undefined : findDefaultSubcommand(program, words);
  try {
    await program.parseAsync(defaultSubcommand ? [...args, defaultSubcommand] : args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw usageError(error, findCommand(program, words));
  }
}
