// Lets an owner manage an agent's rules, which are on its host, from any machine that has the owner's key.
import { jsonOf } from '../protocol/event.ts';
import { type Rule, type RulesPage, type RuleView, rulesPageSchema, ruleViewSchema } from '../protocol/rules.ts';
import { sendCommand } from './control.ts';
import type { Wilco } from './wilco.ts';

export async function fetchRules(wilco: Wilco, agent: string): Promise<RuleView[]> {
  const rules: RuleView[] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const page: RulesPage = jsonOf(rulesPageSchema).parse(await sendCommand(wilco, agent, 'rules', String(offset)));
    rules.push(...page.rules);
    offset = page.next;
  }
  return rules;
}

/** Resolves with the rule that the host saved, which is `exact` if the line cannot be a prefix. */
export const addRule = async (wilco: Wilco, agent: string, rule: Rule): Promise<RuleView> =>
  jsonOf(ruleViewSchema).parse(await sendCommand(wilco, agent, 'add_rule', JSON.stringify(rule)));

export async function removeRule(wilco: Wilco, agent: string, id: string): Promise<void> {
  await sendCommand(wilco, agent, 'remove_rule', id);
}
