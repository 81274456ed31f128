import { ChevronRight, FileMinus, FilePen, FilePlus, FileSymlink, MessageSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChangedFile } from '../../../protocol/diffs.ts';
import { CopyButton } from '../../ui/copy.tsx';
import { useCommentsOn } from '../comments/drafts.ts';
import { formatCount } from '../format.ts';
import { LineCounts } from '../summary.tsx';
import { escapePath } from './characters.ts';
import { useShownDiff } from './context.ts';

const STATUS_LOOKS = {
  added: { Icon: FilePlus, tone: 'good' },
  modified: { Icon: FilePen, tone: 'quiet' },
  deleted: { Icon: FileMinus, tone: 'bad' },
  renamed: { Icon: FileSymlink, tone: 'busy' },
};

export function StatusIcon({ file: { status } }: { file: ChangedFile }): ReactNode {
  const { Icon, tone } = STATUS_LOOKS[status];
  return (
    <span className="file-status" data-tone={tone} role="img" aria-label={status} title={status}>
      <Icon />
    </span>
  );
}

export function FileCounts({ file }: { file: ChangedFile }): ReactNode {
  const { length } = useCommentsOn(useShownDiff().ref.task, file.path);
  return (
    <>
      {length > 0 && (
        <span className="file-comments" role="img" aria-label={formatCount(length, 'comment')}>
          <MessageSquare /> {length}
        </span>
      )}
      {file.isBinary ? <span className="tag">binary</span> : <LineCounts {...file} />}
    </>
  );
}

export function splitPath(path: string): { folder: string; name: string } {
  const at = path.lastIndexOf('/') + 1;
  return { folder: escapePath(path.slice(0, at)), name: escapePath(path.slice(at)) };
}

interface Props {
  file: ChangedFile;
  isOpen: boolean;
  /** Left out if the file has no lines to show. */
  onToggle?: () => void;
}

export function FileHeader({ file, isOpen, onToggle }: Props): ReactNode {
  const { folder, name } = splitPath(file.path);
  return (
    <div className="file-header">
      <button
        type="button"
        className="file-title"
        data-stop
        aria-expanded={onToggle && isOpen}
        aria-disabled={!onToggle || undefined}
        onClick={onToggle}
      >
        <ChevronRight />
        <StatusIcon file={file} />
        <span className="file-path">
          <span className="muted">{folder}</span>
          {name}
        </span>
      </button>
      {file.status !== 'modified' && <span className="tag">{file.status}</span>}
      <CopyButton text={file.path} label="Copy the path" />
      <span className="grow" />
      <FileCounts file={file} />
    </div>
  );
}
