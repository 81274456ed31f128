// The dialog with a channel's details. The relay checks whether each change is allowed.
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ChannelView } from '../../protocol/shapes.ts';
import * as templates from '../../protocol/templates.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { plural } from '../ui/text.tsx';
import { toast } from '../ui/toast.tsx';
import { filterByName } from '../ui/use-listbox.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { formatChannelTitle } from './labels.tsx';
import { MemberLine } from './member-line.tsx';

interface SectionProps {
  channel: ChannelView;
}

function Topic({ channel }: SectionProps): ReactNode {
  const { wilco } = useWorkspace();
  const [topic, setTopic] = useState(channel.topic ?? '');
  async function save(): Promise<void> {
    await wilco.publish(templates.editChannel(channel.id, { topic: topic.trim() }));
    toast('Topic saved.');
  }
  return (
    <Form inline onSubmit={save} submit="Save">
      <TextField
        label="Topic"
        placeholder="What is this channel for?"
        value={topic}
        onChange={({ target }) => setTopic(target.value)}
      />
    </Form>
  );
}

function Members({ channel: { id, pubkeys } }: SectionProps): ReactNode {
  const { wilco, me, members } = useWorkspace();
  const [query, setQuery] = useState('');
  const found = filterByName(members, query.trim().replace(/^@/, ''), ({ name }) => name);
  const nonMembers = found.filter(({ pubkey, archived }) => !pubkeys.includes(pubkey) && !archived);
  return (
    <section>
      <TextField
        label={plural(pubkeys.length, 'member')}
        placeholder="Find or add a person or an agent"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      <ul className="list">
        {found
          .filter(({ pubkey }) => pubkeys.includes(pubkey))
          .map((member) => (
            <MemberLine key={member.pubkey} member={member}>
              <IconButton
                small
                icon={X}
                label={member === me ? 'Leave the channel' : `Remove ${member.name}`}
                onClick={() => wilco.publish(templates.removeFromChannel(id, member.pubkey))}
              />
            </MemberLine>
          ))}
      </ul>
      {nonMembers.length > 0 && <h3 className="list-title">Not in this channel</h3>}
      <ul className="list">
        {nonMembers.map((member) => (
          <MemberLine key={member.pubkey} member={member}>
            <Button
              small
              aria-label={`Add ${member.name}`}
              onClick={() => wilco.publish(templates.addToChannel(id, member.pubkey))}
            >
              Add
            </Button>
          </MemberLine>
        ))}
      </ul>
      {found.length === 0 && <p className="list-title">Nobody here has that name.</p>}
    </section>
  );
}

function ArchiveAndLeaveButtons({ channel: { id, pubkeys, archived } }: SectionProps): ReactNode {
  const { wilco, me } = useWorkspace();
  const archive = templates.editChannel(id, { archived: String(!archived) });
  return (
    <div className="dialog-actions">
      <Button onClick={() => wilco.publish(archive).then(closeDialog)}>{archived ? 'Unarchive' : 'Archive'}</Button>
      {pubkeys.includes(me.pubkey) && (
        <Button onClick={() => wilco.publish(templates.leaveChannel(id)).then(closeDialog)}>Leave</Button>
      )}
    </div>
  );
}

export default function Details({ id }: { id: string }): ReactNode {
  const { me, channels } = useWorkspace();
  const channel = channels.find((it) => it.id === id);
  return (
    <Dialog title={channel ? formatChannelTitle(channel, me) : 'Channel'} onClose={closeDialog}>
      {channel ? (
        <>
          <Topic channel={channel} />
          <Members channel={channel} />
          <ArchiveAndLeaveButtons channel={channel} />
        </>
      ) : (
        <p className="muted">You are not in this channel.</p>
      )}
    </Dialog>
  );
}
