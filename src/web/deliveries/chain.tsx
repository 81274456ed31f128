import type { ReactNode } from 'react';
import type { Output } from '../../protocol/operations/index.ts';
import { plural } from '../ui/text.tsx';
import { Headline } from './headline.tsx';

interface ChainProps extends Output<'deliveries.chain'> {
  chosen: string;
  onChoose: (delivery: string) => void;
}

function Branches({ parent, ...chain }: ChainProps & { parent: string | null }): ReactNode {
  const children = chain.asks.filter((ask) => ask.parent === parent);
  if (children.length === 0) return null;
  return (
    <ul>
      {children.map((ask) => (
        <li key={ask.id}>
          <button type="button" aria-current={ask.id === chain.chosen} onClick={() => chain.onChoose(ask.id)}>
            <Headline delivery={ask} />
            <span className="truncate muted">
              {ask.from}: {ask.text}
            </span>
          </button>
          <Branches {...chain} parent={ask.id} />
        </li>
      ))}
    </ul>
  );
}

/** A tree of who asked whom. Renders nothing for an ask that led to no others. */
export function Chain(all: ChainProps): ReactNode {
  // An answer that was only delivered to the person who asked is not a step of the work.
  const asks = all.asks.filter(({ awaited, circumstances }) => awaited || circumstances.type !== 'person');
  const chain = { ...all, asks };
  if (chain.asks.length + chain.hidden < 2) return null;
  return (
    <section className="chain stack tight" aria-label="Chain">
      <h3>Chain</h3>
      <Branches {...chain} parent={null} />
      {chain.hidden > 0 && <p className="muted">And {plural(chain.hidden, 'ask')} that you do not have access to.</p>}
    </section>
  );
}
