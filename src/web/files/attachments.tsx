// A message's files. Images are shown inline, and anything else is offered for download.
import './files.css';
import { Download, FileIcon, LoaderCircle } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Attachment, formatSize } from '../../protocol/files.ts';
import { isImageType } from '../../protocol/image-types.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog, showDialog } from '../ui/dialogs.tsx';
import { useAction } from '../ui/use-action.ts';
import { useSession } from '../workspace/session.ts';
import { saveFile, useBlobUrl, useFileBlob } from './blobs.ts';

interface Props {
  file: Attachment;
}

/** A larger image is fetched only when the user clicks it. */
const MAX_INLINE_BYTES = 10 * 2 ** 20;
const FRAME = { width: 400, height: 260, minSide: 48 };

/** The size to reserve before the image loads, so that no row jumps when it arrives. */
function frameStyle({ dim = '4000x3000' }: Attachment): { width: number; aspectRatio: number } {
  const [width = 1, height = 1] = dim.split('x').map(Number);
  const scale = Math.min(1, FRAME.width / width, FRAME.height / height);
  const fitted = (side: number): number => Math.max(FRAME.minSide, side * scale);
  return { width: fitted(width), aspectRatio: fitted(width) / fitted(height) };
}

function FileCard({ file, note }: Props & { note?: string }): ReactNode {
  const { wilco } = useSession();
  const { run, busy } = useAction(() => saveFile(wilco, file));
  return (
    <button type="button" className="file-card" title={file.name} aria-disabled={busy} onClick={() => busy || run()}>
      <span className="file-thumbnail">
        <FileIcon />
      </span>
      <span className="file-details">
        <span className="visually-hidden">Download </span>
        <b className="truncate">{file.name}</b>
        <span className="muted truncate">
          {busy ? 'Downloading…' : [formatSize(file.size), note].filter(Boolean).join(' · ')}
        </span>
      </span>
      {busy ? <LoaderCircle className="muted" /> : <Download className="muted" />}
    </button>
  );
}

function ImageViewer({ file }: Props): ReactNode {
  const { wilco } = useSession();
  const url = useBlobUrl(useFileBlob(file).data, file.type);
  return (
    <Dialog wide title={file.name} onClose={closeDialog}>
      {url && <img className="file-full-size" src={url} alt={file.name} />}
      <div className="row">
        <span className="grow muted">
          {[file.dim?.replace('x', ' × '), formatSize(file.size)].filter(Boolean).join(' · ')}
        </span>
        <Button icon={Download} onClick={() => saveFile(wilco, file)}>
          Download
        </Button>
      </div>
    </Dialog>
  );
}

function InlineImage({ file }: Props): ReactNode {
  const { data, error } = useFileBlob(file);
  const url = useBlobUrl(data, file.type);
  const [isBroken, setBroken] = useState(false);
  if (error || isBroken) return <FileCard file={file} note={error ? 'could not be loaded' : 'cannot be shown'} />;
  return (
    <button
      type="button"
      className="file-picture"
      style={frameStyle(file)}
      aria-label={`View ${file.name}`}
      onClick={() => showDialog(<ImageViewer file={file} />)}
    >
      {url && <img src={url} alt={file.name} onError={() => setBroken(true)} />}
    </button>
  );
}

export function Attachments({ files = [] }: { files?: Attachment[] }): ReactNode {
  if (files.length === 0) return null;
  const distinct = new Map(files.map((file) => [file.sha256 + file.name, file]));
  return (
    <ul className="files" aria-label="Files">
      {[...distinct].map(([key, file]) => (
        <li key={key}>
          {isImageType(file.type) && file.size <= MAX_INLINE_BYTES ? (
            <InlineImage file={file} />
          ) : (
            <FileCard file={file} />
          )}
        </li>
      ))}
    </ul>
  );
}
