import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { shortId } from '../../protocol/explain.ts';
import type { RemainingAccess } from '../../protocol/operations/keys.ts';
import { paths } from '../paths.ts';
import { Loaded } from '../ui/states.tsx';
import { plural, TextWithCode } from '../ui/text.tsx';
import { useOperation } from '../workspace/use-operation.ts';

interface Item {
  title: string;
  /** What it needs after a reset. */
  todo?: string | false;
  /** The page on which it can be removed. */
  href: string;
}

const listItems = ({ hosts, outsideAgents, notifiers, workflows }: RemainingAccess): Item[] => [
  ...hosts.map(({ name, awaitsConfirmation }) => ({
    title: `Host ${name}`,
    todo: awaitsConfirmation && 'Run `wilco hosts confirm` on its machine.',
    href: paths.settingsSection('Hosts'),
  })),
  ...outsideAgents.map(({ name, awaitsConfirmation }) => ({
    title: `Outside agent ${name}`,
    todo: awaitsConfirmation && `Attest it again: \`wilco agents add ${name} --outside --key-file F\``,
    href: paths.agent(name),
  })),
  ...(notifiers > 0 ? [{ title: plural(notifiers, 'notifier'), href: paths.settingsSection('Notifiers') }] : []),
  ...workflows.map(({ id, name, hasWebhook }) => ({
    title: `Workflow ${name} (${shortId(id)})`,
    todo: hasWebhook && `To replace its webhook's secret, run \`wilco workflows new-secret ${shortId(id)}\`.`,
    href: paths.workflows,
  })),
];

/** What has access in the user's name without their key. `onLeave` is called when they follow a link. */
export function RemainingAccessList({ onLeave }: { onLeave: () => void }): ReactNode {
  const query = useOperation(
    'keys.remainingAccess',
    {},
    { refreshOn: ['keys', 'hosts', 'tokens', 'invites', 'notifiers', 'workflow', 'availability'] },
  );
  return (
    <Loaded query={query}>
      {(access) => {
        const items = listItems(access);
        if (items.length === 0) return <p>No host, outside agent, notifier or workflow has access in your name.</p>;
        return (
          <div className="stack tight">
            <p>
              These have access in your name, whatever your key is. Remove any that is lost, or that you did not add.
            </p>
            <ul className="list account-rows">
              {items.map(({ title, todo, href }) => (
                <li key={title}>
                  <div>
                    {title}
                    {todo && (
                      <p className="muted small-text">
                        <TextWithCode text={todo} />
                      </p>
                    )}
                  </div>
                  <Link className="small-text" href={href} aria-label={`Review or remove: ${title}`} onClick={onLeave}>
                    Review or remove
                  </Link>
                </li>
              ))}
            </ul>
          </div>
        );
      }}
    </Loaded>
  );
}
