// Fetching a file needs the user's token, which an <img> or a link cannot send. So files are shown from blobs.
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { Wilco } from '../../client/wilco.ts';
import { ANY_TYPE, type Attachment } from '../../protocol/files.ts';
import { isImageType } from '../../protocol/image-types.ts';
import { MINUTE } from '../../protocol/time.ts';
import { useSession } from '../workspace/session.ts';

export const fileQueryKey = ({ sha256 }: Attachment): string[] => ['file', sha256];

/** A blob URL has this page's origin, so it must never have a type that a browser would open as a page. */
const createBlobUrl = (blob: Blob, type: string): string =>
  URL.createObjectURL(new Blob([blob], { type: isImageType(type) ? type : ANY_TYPE }));

export function useFileBlob(file: Attachment): UseQueryResult<Blob> {
  const { wilco } = useSession();
  return useQuery({
    queryKey: fileQueryKey(file),
    queryFn: ({ signal }) => wilco.download(file, { signal }),
    staleTime: 'static',
  });
}

/** A blob URL for an image. It is revoked when the component unmounts. */
export function useBlobUrl(blob: Blob | undefined, type: string): string | undefined {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const created = blob && createBlobUrl(blob, type);
    setUrl(created);
    return () => void (created && URL.revokeObjectURL(created));
  }, [blob, type]);
  return url;
}

export async function saveFile(wilco: Wilco, file: Attachment): Promise<void> {
  const href = createBlobUrl(await wilco.download(file), ANY_TYPE);
  Object.assign(document.createElement('a'), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), MINUTE);
}
