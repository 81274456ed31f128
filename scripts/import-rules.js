// Which folders of src/ may import which. scripts/check-imports.js checks the source against these tables.

const libraries = ['protocol', 'ledger', 'policy', 'client', 'home', 'notify', 'store'];

/** The folders at the top of src/. Each comes after all that it imports. */
export const layers = {
  protocol: [],
  ledger: ['protocol'],
  policy: ['protocol', 'ledger'],
  client: ['protocol'],
  node: ['protocol', 'client'],
  home: ['protocol'],
  notify: ['protocol'],
  store: ['protocol', 'ledger'],
  relay: [...libraries.filter((folder) => folder !== 'client'), 'node'],
  host: ['protocol', 'policy', 'client', 'home'],
  mcp: ['protocol', 'client', 'home'],
  web: ['protocol', 'client'],
  hook: [],
  admin: [...libraries, 'host'],
  cli: [...libraries, 'relay', 'host', 'mcp', 'hook', 'admin'],
};

export const runsInBrowsers = ['protocol', 'client', 'web'];

/** The files at the top of relay/ and host/ put the folders together. They may import any, and none imports them. */
export const MOST_LOOSE_FILES = 8;

const core = ['core', 'auth', 'cluster'];
const features = (...names) => names.map((name) => `features/${name}`);

/** The folders within relay/ and host/. Each comes after all that it imports. */
export const folders = {
  relay: {
    auth: [],
    cluster: ['auth'],
    core: ['auth', 'cluster'],
    'features/channels': core,
    'features/presence': core,
    'features/memory': core,
    'features/file-leases': core,
    'features/steps': core,
    'features/audit': core,
    'features/members': [...core, ...features('channels')],
    http: [...core, ...features('members')],
    'features/agents': [...core, ...features('channels', 'members')],
    'features/workspace': [...core, ...features('channels', 'members', 'agents')],
    'features/deliveries': [...core, ...features('members', 'steps')],
    'features/questions': core,
    'features/files': [...core, 'http'],
    'features/retention': [...core, ...features('files')],
    'features/tokens': [...core, ...features('channels', 'deliveries', 'files')],
    'features/tasks': [...core, ...features('deliveries', 'files')],
    'features/commands': [...core, ...features('deliveries', 'questions', 'tasks')],
    'features/notifiers': [...core, 'http', ...features('deliveries', 'tasks')],
    'features/keys': [...core, 'http', ...features('channels', 'members', 'commands', 'notifiers', 'tokens')],
    'features/usage': [...core, ...features('tasks')],
    'features/huddles': [...core, ...features('channels', 'members')],
    'features/workflows': [...core, 'http', ...features('channels', 'deliveries', 'notifiers')],
    'features/removal': [...core, ...features('members', 'notifiers', 'tasks', 'tokens', 'workflows')],
    'features/messages': [...core, ...features('channels', 'deliveries', 'commands', 'files', 'workflows')],
    'features/inbox': [...core, ...features('members', 'deliveries', 'commands', 'questions', 'tasks', 'workflows')],
    'features/turns': [...core, ...features('agents', 'deliveries', 'tasks', 'usage', 'workflows')],
    'features/terminal-chats': [...core, ...features('channels', 'members', 'agents', 'file-leases', 'turns')],
    'features/hosts': [
      ...core,
      'http',
      ...features('members', 'agents', 'presence', 'commands', 'file-leases', 'steps', 'turns', 'terminal-chats'),
      ...features('tasks', 'usage'),
    ],
    'features/buzz': [...core, 'http', ...features('members', 'deliveries', 'presence')],
    live: [...core, ...features('channels', 'members', 'messages', 'inbox')],
    socket: [...core, 'live', ...features('members', 'presence', 'huddles')],
    health: [...core, 'http'],
    background: [
      ...core,
      'socket',
      ...features('deliveries', 'hosts', 'files', 'huddles', 'notifiers', 'retention', 'steps', 'workflows'),
      ...features('members', 'terminal-chats'),
    ],
  },
  host: {
    core: [],
    files: [],
    rules: [],
    trust: [],
    worktrees: ['core'],
    link: ['core'],
    memory: ['core', 'trust'],
    answers: ['core', 'link'],
    tasks: ['core', 'link', 'worktrees'],
    'pull-requests': ['core', 'tasks', 'worktrees'],
    runtimes: ['core', 'answers', 'files', 'memory', 'rules', 'tasks', 'trust', 'worktrees'],
    sandbox: ['core', 'files', 'rules', 'runtimes', 'tasks', 'worktrees'],
    steps: ['core', 'runtimes'],
    supervision: ['core', 'runtimes'],
    provision: ['core', 'link', 'rules', 'runtimes', 'sandbox', 'worktrees'],
    turns: ['core', 'answers', 'rules', 'runtimes', 'steps', 'supervision', 'trust'],
    commands: ['core', 'provision', 'pull-requests', 'rules', 'supervision', 'tasks', 'trust', 'turns'],
    'terminal-chats': ['core', 'files', 'link', 'memory', 'runtimes', 'trust'],
    socket: ['core', 'answers', 'files', 'link', 'memory', 'runtimes', 'tasks', 'terminal-chats', 'trust', 'worktrees'],
  },
};
