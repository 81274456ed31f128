// The list of files beside the diff.
import { FileCheck, SearchX } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useRef, useState } from 'react';
import type { Output } from '../../protocol/operations/index.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { isTouch } from '../ui/keys.ts';
import { EmptyState } from '../ui/states.tsx';
import { useStore } from '../ui/store.ts';
import { DiffList, type DiffListHandle } from './diff/diff-list.tsx';
import { FileList } from './diff/file-list.tsx';
import { filterFiles, type ListedFile, listFiles } from './diff/layout.ts';
import { formatCount } from './format.ts';
import { useShortcuts } from './use-shortcuts.ts';
import { hidesFileList, isNarrow } from './view-options.ts';

interface Props {
  diff: Output<'tasks.diff'>;
  /** Where the list of files is not beside the diff, it opens as a dialog. */
  isListOpen: boolean;
  setListOpen: (isOpen: boolean) => void;
}

export function Changes({ diff, isListOpen, setListOpen }: Props): ReactNode {
  const isListBeside = ![useStore(isNarrow), useStore(hidesFileList)].includes(true);
  const all = useMemo(() => listFiles(diff.files), [diff.files]);
  const [filter, setFilter] = useState('');
  const applied = useDeferredValue(filter.trim());
  const files = useMemo(() => filterFiles(all, applied), [all, applied]);
  const [current, setCurrent] = useState<ListedFile>();
  const list = useRef<DiffListHandle>(null);
  useShortcuts({
    f: () => (isListBeside ? document.querySelector<HTMLElement>('.file-list input')?.focus() : setListOpen(true)),
  });
  if (diff.total.files === 0) {
    return (
      <EmptyState icon={FileCheck} title="No changes">
        No file differs here.
      </EmptyState>
    );
  }

  function pick(file: ListedFile): void {
    setListOpen(false);
    list.current?.show(file);
  }
  const fileList = <FileList files={files} current={current} filter={filter} onFilter={setFilter} onPick={pick} />;
  const unlisted = diff.total.files - all.length;
  return (
    <>
      <div className="review-body">
        {isListBeside && <div className="review-files">{fileList}</div>}
        <div className="page">
          {unlisted > 0 && (
            <p className="callout" data-tone="warn">
              The diff is too large to list in full: {formatCount(unlisted, 'changed file')} cannot be shown here. Read
              the rest with git, on its host.
            </p>
          )}
          {files.length < all.length && (
            <p className="callout" role="status" data-tone="quiet">
              The filter hides {files.length === 0 ? 'all' : `${(all.length - files.length).toLocaleString()} of`}{' '}
              {formatCount(all.length, 'file')}.
              <Button small onClick={() => setFilter('')}>
                Show all
              </Button>
            </p>
          )}
          {files.length > 0 ? (
            <DiffList key={applied} ref={list} files={files} onCurrentChange={setCurrent} />
          ) : (
            <EmptyState icon={SearchX} title="No file matches the filter" />
          )}
        </div>
      </div>
      {!isListBeside && isListOpen && (
        <Dialog title="Files" onClose={() => setListOpen(false)}>
          <div className="files-dialog" tabIndex={-1} data-autofocus={isTouch || undefined}>
            {fileList}
          </div>
        </Dialog>
      )}
    </>
  );
}
