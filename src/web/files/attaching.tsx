// Files in the composer: the three ways to add one, and how each stands.
import './files.css';
import { FileIcon, Paperclip, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { formatSize } from '../../protocol/files.ts';
import { limits } from '../../protocol/limits.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { ErrorWords } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { useAddress } from './bytes.ts';
import type { Staged, Tray } from './tray.ts';

interface Props {
  tray: Tray;
}

const hasFiles = ({ dataTransfer }: DragEvent): boolean => dataTransfer?.types.includes('Files') ?? false;

/** Office programs copy a picture of a text along with it, and the text is what is meant. */
const isRichText = ({ types }: DataTransfer): boolean => types.includes('text/plain') && types.includes('text/html');

/** Takes what is pasted or dropped anywhere in the conversation around it. */
export function DropZone({ tray }: Props): ReactNode {
  const cover = useRef<HTMLDivElement>(null);
  // Entering a child comes before leaving its parent, so they are counted.
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const area = cover.current?.closest<HTMLElement>('.conversation');
    const listening = new AbortController();
    const on = <Type extends keyof HTMLElementEventMap>(
      type: Type,
      hear: (event: HTMLElementEventMap[Type]) => unknown,
    ): void => area?.addEventListener(type, hear, { signal: listening.signal });
    function take(event: Event, { files }: DataTransfer): void {
      if (files.length === 0) return;
      event.preventDefault();
      tray.add(files);
      cover.current?.closest('.composer')?.querySelector('textarea')?.focus();
    }
    on('paste', (event) => event.clipboardData && !isRichText(event.clipboardData) && take(event, event.clipboardData));
    on('dragenter', (event) => hasFiles(event) && setDepth((now) => now + 1));
    on('dragleave', () => setDepth((now) => Math.max(0, now - 1)));
    on('dragover', (event) => hasFiles(event) && event.preventDefault());
    on('drop', (event) => {
      setDepth(0);
      if (event.dataTransfer) take(event, event.dataTransfer);
    });
    return () => listening.abort();
  }, [tray]);
  return (
    <div ref={cover} className="drop-zone" hidden={depth === 0}>
      <b>Drop to attach</b>
      <span className="muted">Up to {formatSize(limits.fileBytes)} each</span>
    </div>
  );
}

export function AttachButton({ tray }: Props): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton small icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          tray.add(target.files ?? []);
          target.value = '';
          target.closest('.composer')?.querySelector('textarea')?.focus();
        }}
      />
    </>
  );
}

function StagedCard({ tray, staged }: Props & { staged: Staged }): ReactNode {
  const { name, file, progress, stored } = staged;
  const preview = useAddress(stored?.dim ? file : undefined, stored?.type ?? '');
  return (
    <li className="file-card" title={name}>
      <span className="file-face">{preview ? <img src={preview} alt="" /> : <FileIcon />}</span>
      <span className="file-words">
        <b className="truncate">{name}</b>
        {stored ? (
          <span className="muted">{formatSize(file.size)}</span>
        ) : (
          <progress aria-label={`Uploading ${name}`} value={progress} />
        )}
      </span>
      <IconButton small icon={X} label={`Remove ${name}`} onClick={() => tray.remove(staged)} />
    </li>
  );
}

export function StagedFiles({ tray }: Props): ReactNode {
  const staged = useStore(tray.staged).filter(({ failure }) => !failure);
  if (staged.length === 0) return null;
  return (
    <ul className="files staged" aria-label="Files to send">
      {staged.map((it) => (
        <StagedCard key={it.id} tray={tray} staged={it} />
      ))}
    </ul>
  );
}

export function RefusedFiles({ tray }: Props): ReactNode {
  return useStore(tray.staged).map(
    (it) =>
      it.failure && (
        <div key={it.id} className="callout" data-tone="bad" role="alert">
          <span className="grow file-refusal">
            <b>Not attached: {it.name}.</b> <ErrorWords error={it.failure.message} />
          </span>
          {it.failure.isPassing && (
            <Button small onClick={() => tray.upload(it)}>
              Retry
            </Button>
          )}
          <Button small aria-label={`Leave out ${it.name}`} onClick={() => tray.remove(it)}>
            Leave out
          </Button>
        </div>
      ),
  );
}
