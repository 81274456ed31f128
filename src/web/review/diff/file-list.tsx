import './file-list.css';
import { type ReactNode, useEffect, useRef } from 'react';
import { VList, type VListHandle } from 'virtua';
import { escapePath } from './characters.ts';
import { FileCounts, StatusIcon, splitPath } from './file-header.tsx';
import type { ListedFile } from './layout.ts';

interface Props {
  /** Those that pass the filter. */
  files: ListedFile[];
  current: ListedFile | undefined;
  filter: string;
  onFilter: (filter: string) => void;
  onPick: (file: ListedFile) => void;
}

export function FileList({ files, current, filter, onFilter, onPick }: Props): ReactNode {
  const list = useRef<VListHandle>(null);
  const currentIndex = current ? files.indexOf(current) : -1;
  useEffect(() => {
    if (currentIndex >= 0) list.current?.scrollToIndex(currentIndex, { align: 'nearest' });
  }, [currentIndex]);
  return (
    <div className="file-list">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (files[0]) onPick(files[0]);
        }}
      >
        <input
          className="input"
          type="search"
          aria-label="Filter the files"
          placeholder="Filter the files"
          value={filter}
          onChange={({ target }) => onFilter(target.value)}
        />
      </form>
      <VList ref={list} data={files} role="group" aria-label="Files">
        {(file) => {
          const { folder, name } = splitPath(file.path);
          return (
            <button
              key={file.index}
              type="button"
              className="file-item"
              title={escapePath(file.path)}
              // One stop for Tab, however many files there are. The keys [ and ] move between them.
              tabIndex={file === current ? 0 : -1}
              aria-current={file === current || undefined}
              onClick={() => onPick(file)}
            >
              <StatusIcon file={file} />
              <span className="grow">
                <span className="truncate">{name}</span>
                {folder && <span className="truncate muted">{folder.slice(0, -1)}</span>}
              </span>
              <FileCounts file={file} />
            </button>
          );
        }}
      </VList>
    </div>
  );
}
