import { lazy, type ReactNode, useEffect, useState } from 'react';
import { pairCommand } from '../../protocol/hosting.ts';
import { isLoopback, LOOPBACK_WARNING } from '../../protocol/links.ts';
import type { Output } from '../../protocol/operations/index.ts';
import type { HostView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import { Button } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog, showDialog, useCloseOwnDialog } from '../ui/dialogs.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { formatTime } from '../ui/time.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';

const AddAgentDialog = lazy(async () => ({ default: (await import('../agents/dialogs.tsx')).AddAgentDialog }));

type PairingLink = Output<'links.pair'>;

/** No event announces a host that has paired but not yet started. */
const POLL_MS = 2 * SECOND;

const Command = ({ text, label }: { text: string; label: string }): ReactNode => (
  <div className="command-to-copy">
    <Verbatim>{text}</Verbatim>
    <CopyButton text={text} label={label} />
  </div>
);

/** Goes by the relay's clock, and checks it each second, because a timer stands still while a laptop sleeps. */
function useHasExpired({ expiresAt }: PairingLink): boolean {
  const { wilco } = useSession();
  const [now, setNow] = useState(() => wilco.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(wilco.now()), SECOND);
    return () => clearInterval(timer);
  }, [wilco]);
  return now >= expiresAt;
}

function Instructions({ firstLink }: { firstLink: PairingLink }): ReactNode {
  const { wilco } = useSession();
  const [link, setLink] = useState(firstLink);
  const hasExpired = useHasExpired(link);
  const expiry = formatTime(link.expiresAt);
  return (
    <>
      {hasExpired ? (
        <p role="alert">The link expired at {expiry}.</p>
      ) : (
        <>
          <p>
            Run this on a machine that has Wilco installed. It pairs the host, and keeps it running in the background.
          </p>
          <Command text={pairCommand(link.url)} label="Copy the command" />
          <p className="muted small-text">
            The link works once, until {expiry}. Anyone who has it can pair a machine as yours.
          </p>
        </>
      )}
      {isLoopback(new URL(link.url).hostname) && (
        <div className="callout" data-tone="warn">
          <span>
            <TextWithCode text={LOOPBACK_WARNING} />
          </span>
        </div>
      )}
      <div className="row">
        <span className="grow muted">{!hasExpired && 'Waiting for the host…'}</span>
        <Button
          variant={hasExpired ? 'primary' : 'plain'}
          onClick={async () => setLink(await wilco.call('links.pair', {}))}
        >
          Make a new link
        </Button>
      </div>
    </>
  );
}

const AddAgent = ({ host }: { host: HostView }): ReactNode => (
  <AddAgentDialog firstHost={host} onClose={useCloseOwnDialog()} />
);

function NextSteps({ host }: { host: HostView }): ReactNode {
  if (!host.online)
    return (
      <p>
        If it does not start in a moment, run <code>wilco doctor</code> on that machine.
      </p>
    );
  return (
    <>
      <p>It runs until that machine restarts. To start it at every login, run this there:</p>
      <Command text="wilco down && wilco service install" label="Copy the command for the service" />
      <div className="row">
        <span className="grow muted">Next, give it an agent to run.</span>
        <Button variant="primary" onClick={() => showDialog(<AddAgent host={host} />)}>
          Add an agent
        </Button>
      </div>
    </>
  );
}

/** `before` are the hosts that the user had when the link was made. */
export function PairHost({ link, before }: { link: PairingLink; before: HostView[] }): ReactNode {
  const { data: hosts } = useOperation('hosts.list', {}, { refreshOn: ['hosts'], every: POLL_MS });
  const arrived = hosts?.find((host) => !before.some(({ pubkey }) => pubkey === host.pubkey));
  return (
    <Dialog title="Pair a host" onClose={closeDialog}>
      {/* A screen reader announces a change only in a region that was already there. */}
      <div
        role="status"
        className={arrived ? 'callout' : 'visually-hidden'}
        data-tone={arrived?.online ? 'good' : 'warn'}
      >
        {arrived && `${arrived.name} is paired, ${arrived.online ? 'and online' : 'but not running yet'}.`}
      </div>
      {arrived ? <NextSteps host={arrived} /> : <Instructions firstLink={link} />}
    </Dialog>
  );
}
