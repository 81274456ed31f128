import './huddles.css';
import { AudioLines, Headphones, Mic, MicOff, PhoneOff, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { shortId } from '../../protocol/explain.ts';
import type { PeerView } from '../../protocol/huddles.ts';
import { MemberAvatar } from '../channels/labels.tsx';
import { paths } from '../paths.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { useStore } from '../ui/store.ts';
import { TextWithCode } from '../ui/text.tsx';
import { useSession } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Call } from './call.ts';
import { type JoinedHuddle, joinHuddle, useHuddleStore } from './joined-huddle.ts';

function Peer({ peer: { pubkey, muted }, isSpeaking }: { peer: PeerView; isSpeaking: boolean }): ReactNode {
  const name = useWorkspace().members.find((member) => member.pubkey === pubkey)?.name ?? shortId(pubkey);
  const state = muted ? 'muted' : isSpeaking ? 'speaking' : undefined;
  const Icon = muted ? MicOff : AudioLines;
  return (
    <li data-state={state}>
      <MemberAvatar name={name} size={22} />
      {name}
      <Icon role="img" aria-label={state} aria-hidden={!state} />
    </li>
  );
}

function Controls({ call }: { call: Call }): ReactNode {
  const [peers, speaking, isMuted] = [useStore(call.peers), useStore(call.speaking), useStore(call.isMuted)];
  if (peers.length === 0) return <p className="grow muted">Joining… Allow the microphone if the browser asks.</p>;
  return (
    <>
      <ul className="grow" aria-label="In the huddle">
        {peers.map((peer) => (
          <Peer key={peer.pubkey} peer={peer} isSpeaking={speaking.includes(peer.pubkey)} />
        ))}
      </ul>
      <Button icon={isMuted ? MicOff : Mic} variant={isMuted ? 'primary' : 'plain'} onClick={() => call.mute(!isMuted)}>
        {isMuted ? 'Unmute' : 'Mute'}
      </Button>
    </>
  );
}

/** The call lasts for as long as this component is mounted. */
export default function CallBar({ joined: { id, channel, title, error } }: { joined: JoinedHuddle }): ReactNode {
  const session = useSession();
  const store = useHuddleStore();
  const [call, setCall] = useState<Call>();
  useEffect(() => {
    const created = new Call(session, channel, (message) => store.set({ id, channel, title, error: message }));
    setCall(created);
    return () => created.leave();
  }, [session, store, id, channel, title]);

  return (
    <section className="call-bar" aria-label="Huddle" data-tone={error ? 'warn' : 'good'}>
      <Link className="where row" href={paths.channel(channel)}>
        <Headphones /> <span className="truncate">{title}</span>
      </Link>
      {error ? (
        <>
          <p className="grow" role="alert">
            <TextWithCode text={error} />
          </p>
          <Button onClick={() => joinHuddle(store, channel, title)}>Try again</Button>
          <IconButton icon={X} label="Dismiss" onClick={() => store.set(null)} />
        </>
      ) : (
        <>
          {call && <Controls call={call} />}
          <Button icon={PhoneOff} variant="danger" onClick={() => store.set(null)}>
            Leave
          </Button>
        </>
      )}
    </section>
  );
}
