import './rules.css';
import type { ReactNode } from 'react';
import { fetchRules, removeRule } from '../../client/rules.ts';
import { escapeControlCharacters } from '../../protocol/control.ts';
import { describeRuleScope, type RuleView } from '../../protocol/rules.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { Button } from '../ui/button.tsx';
import { Loaded } from '../ui/states.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { useSession } from '../workspace/session.ts';
import { useHostReply } from './use-host-reply.ts';

function RuleRow({ rule, onRemove }: { rule: RuleView; onRemove(): Promise<void> }): ReactNode {
  const pattern = escapeControlCharacters(rule.pattern) + (rule.isCut ? '…' : '');
  return (
    <li>
      <span className="muted">{describeRuleScope(rule)}</span>
      <Verbatim>{pattern}</Verbatim>
      {/* The second click of a double click would land on the rule that moves up into this place. */}
      <Button small aria-label={`Remove ${pattern.slice(0, 100)}`} onClick={({ detail }) => detail < 2 && onRemove()}>
        Remove
      </Button>
    </li>
  );
}

function RuleList({ agent: { pubkey } }: { agent: AgentView }): ReactNode {
  const { wilco } = useSession();
  const query = useHostReply(['agent', pubkey, 'rules'], () => fetchRules(wilco, pubkey));
  async function remove({ id }: RuleView): Promise<void> {
    await removeRule(wilco, pubkey, id);
    await query.refetch();
  }
  return (
    <Loaded query={query}>
      {(rules) =>
        rules.length === 0 ? (
          <p className="muted">None yet. “Always approve” on a request saves one.</p>
        ) : (
          <ul className="agent-rules stack tight">
            {rules.map((rule) => (
              <RuleRow key={rule.id} rule={rule} onRemove={() => remove(rule)} />
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}

/** Only the agent's owner can read its rules. They come from its host. */
export function AgentRules({ agent }: { agent: AgentView }): ReactNode {
  const isOnline = agent.hosts.some(({ online }) => online);
  return (
    <section className="stack tight" aria-label="Rules">
      <h2>Rules: what it may do without asking</h2>
      {isOnline ? <RuleList agent={agent} /> : <p className="muted">They are on its host, which is offline.</p>}
    </section>
  );
}
