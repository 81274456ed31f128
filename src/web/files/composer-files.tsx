// Files in the composer: the three ways to add one (paste, drop, pick), and the status of each upload.
import './files.css';
import { FileIcon, Paperclip, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { formatSize } from '../../protocol/files.ts';
import { limits } from '../../protocol/limits.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { ErrorText } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { useBlobUrl } from './blobs.ts';
import type { StagedFile, UploadQueue } from './upload-queue.ts';

interface Props {
  uploads: UploadQueue;
}

const hasFiles = ({ dataTransfer }: DragEvent): boolean => dataTransfer?.types.includes('Files') ?? false;

/** Office programs put a picture of copied text on the clipboard too, but the user means to paste the text. */
const isRichText = ({ types }: DataTransfer): boolean => types.includes('text/plain') && types.includes('text/html');

/** Attaches files that are pasted or dropped anywhere in the surrounding conversation. */
export function DropZone({ uploads }: Props): ReactNode {
  const overlay = useRef<HTMLDivElement>(null);
  // `dragenter` on a child fires before `dragleave` on its parent, so count the depth.
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const area = overlay.current?.closest<HTMLElement>('.conversation');
    const controller = new AbortController();
    const on = <Type extends keyof HTMLElementEventMap>(
      type: Type,
      listener: (event: HTMLElementEventMap[Type]) => unknown,
    ): void => area?.addEventListener(type, listener, { signal: controller.signal });
    function attachFiles(event: Event, { files }: DataTransfer): void {
      if (files.length === 0) return;
      event.preventDefault();
      uploads.add(files);
      overlay.current?.closest('.composer')?.querySelector('textarea')?.focus();
    }
    on(
      'paste',
      (event) => event.clipboardData && !isRichText(event.clipboardData) && attachFiles(event, event.clipboardData),
    );
    on('dragenter', (event) => hasFiles(event) && setDepth((current) => current + 1));
    on('dragleave', () => setDepth((current) => Math.max(0, current - 1)));
    on('dragover', (event) => hasFiles(event) && event.preventDefault());
    on('drop', (event) => {
      setDepth(0);
      if (event.dataTransfer) attachFiles(event, event.dataTransfer);
    });
    return () => controller.abort();
  }, [uploads]);
  return (
    <div ref={overlay} className="drop-zone" hidden={depth === 0}>
      <b>Drop to attach</b>
      <span className="muted">Up to {formatSize(limits.fileBytes)} each</span>
    </div>
  );
}

export function AttachButton({ uploads }: Props): ReactNode {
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
          uploads.add(target.files ?? []);
          target.value = '';
          target.closest('.composer')?.querySelector('textarea')?.focus();
        }}
      />
    </>
  );
}

function StagedCard({ uploads, staged }: Props & { staged: StagedFile }): ReactNode {
  const { name, file, progress, stored } = staged;
  const preview = useBlobUrl(stored?.dim ? file : undefined, stored?.type ?? '');
  return (
    <li className="file-card" title={name}>
      <span className="file-thumbnail">{preview ? <img src={preview} alt="" /> : <FileIcon />}</span>
      <span className="file-details">
        <b className="truncate">{name}</b>
        {stored ? (
          <span className="muted">{formatSize(file.size)}</span>
        ) : (
          <progress aria-label={`Uploading ${name}`} value={progress} />
        )}
      </span>
      <IconButton small icon={X} label={`Remove ${name}`} onClick={() => uploads.remove(staged)} />
    </li>
  );
}

export function StagedFiles({ uploads }: Props): ReactNode {
  const staged = useStore(uploads.staged).filter(({ failure }) => !failure);
  if (staged.length === 0) return null;
  return (
    <ul className="files staged" aria-label="Files to send">
      {staged.map((it) => (
        <StagedCard key={it.id} uploads={uploads} staged={it} />
      ))}
    </ul>
  );
}

export function FailedUploads({ uploads }: Props): ReactNode {
  return useStore(uploads.staged).map(
    (it) =>
      it.failure && (
        <div key={it.id} className="callout" data-tone="bad" role="alert">
          <span className="grow file-error">
            <b>Not attached: {it.name}.</b> <ErrorText error={it.failure.message} />
          </span>
          {it.failure.isRetryable && (
            <Button small onClick={() => uploads.upload(it)}>
              Retry
            </Button>
          )}
          <Button small aria-label={`Remove ${it.name}`} onClick={() => uploads.remove(it)}>
            Remove
          </Button>
        </div>
      ),
  );
}
