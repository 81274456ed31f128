import { type Command, Option } from 'commander';
import { addRule, fetchRules, removeRule } from '../../client/rules.ts';
import type { Wilco } from '../../client/wilco.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import { kindOfWrittenRule, verbOfRule } from '../../protocol/rules.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { paint, show, warn } from '../output.ts';
import { connect } from '../session.ts';
import { formatRule } from '../text/approvals.ts';

interface RulesOptions {
  agent: string;
  exact?: boolean;
  outsideSandbox?: true;
}

async function connectTo(agent: string): Promise<AgentView & { wilco: Wilco }> {
  const wilco = connect();
  return { ...(await wilco.call('agents.get', { name: agent })), wilco };
}

async function list({ agent }: RulesOptions): Promise<void> {
  const { wilco, pubkey, name } = await connectTo(agent);
  const rules = await fetchRules(wilco, pubkey);
  show(rules, () =>
    rules.length > 0
      ? rules.map((rule) => `${paint('dim', shortId(rule.id))}  ${formatRule(rule)}`)
      : `${name} has no rules. \`wilco approve ID --always\` and \`wilco rules add\` save one.`,
  );
}

async function add(pattern: string, { agent, exact, outsideSandbox }: RulesOptions): Promise<void> {
  const { wilco, pubkey, name, sandbox } = await connectTo(agent);
  const kind = exact ? 'exact' : kindOfWrittenRule(pattern);
  const rule = await addRule(wilco, pubkey, { kind, pattern, outsideSandbox });
  show(rule, () => `Saved ${shortId(rule.id)}. From now on ${name} may ${verbOfRule(rule)} ${formatRule(rule)}`);
  if (kind === 'network' && !sandbox) warn(`${name} has no sandbox, so it can already connect to any host.`);
}

async function remove(id: string, { agent }: RulesOptions): Promise<void> {
  const { wilco, pubkey, name } = await connectTo(agent);
  const [rule, ...others] = (await fetchRules(wilco, pubkey)).filter((it) => id && it.id.startsWith(id.toLowerCase()));
  const fix = `Run \`wilco rules list --agent ${name}\` to see the ids.`;
  if (!rule) throw new WilcoError('not_found', `${name} has no rule with the id "${id}". ${fix}`);
  if (others.length > 0) throw userError(`Several rules begin with ${id}. Give more of the id.`);
  await removeRule(wilco, pubkey, rule.id);
  show(rule, () => `Removed ${shortId(rule.id)}, which let ${name} ${verbOfRule(rule)} ${formatRule(rule)}`);
}

export function register(program: Command): void {
  const listExample = 'rules list --agent scout';
  const addExample = 'rules add "npm test" --agent scout';
  const rules = define(program, 'rules', 'manage what an agent may do without asking', listExample, addExample);
  const defineSubcommand = (usage: string, summary: string, ...examples: string[]): Command =>
    define(rules, usage, summary, ...examples).requiredOption('--agent <name>', 'the agent whose rules to use');

  defineSubcommand('list', "list an agent's rules", listExample).action(list);
  defineSubcommand(
    'add <rule>',
    'allow the commands that start with these words, connections to a host, or an MCP tool',
    addExample,
    'rules add registry.npmjs.org --agent scout',
    'rules add mcp__github__get_issue --agent scout',
  )
    .option('--exact', 'allow only exactly this text')
    .addOption(new Option('--outside-sandbox', "also let the command leave Codex's own sandbox").conflicts('exact'))
    .action(add);
  defineSubcommand('remove <id>', 'remove a rule', 'rules remove 3fa2b1c4 --agent scout').action(remove);
}
