// A file is fetched with its reader's token, which no <img> or link can send. So the page shows it from a blob.
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { Wilco } from '../../client/wilco.ts';
import { ANY_TYPE, type Attachment } from '../../protocol/files.ts';
import { isImageType } from '../../protocol/images.ts';
import { MINUTE } from '../../protocol/time.ts';
import { useSession } from '../workspace/session.ts';

export const bytesKey = ({ sha256 }: Attachment): string[] => ['file', sha256];

/** A blob's address has this page's origin, so it must never have a type that a browser would open as a page. */
const addressOf = (bytes: Blob, type: string): string =>
  URL.createObjectURL(new Blob([bytes], { type: isImageType(type) ? type : ANY_TYPE }));

export function useBytes(file: Attachment): UseQueryResult<Blob> {
  const { wilco } = useSession();
  return useQuery({
    queryKey: bytesKey(file),
    queryFn: ({ signal }) => wilco.download(file, { signal }),
    staleTime: 'static',
  });
}

/** An address for an image's bytes, which lasts as long as the component. */
export function useAddress(bytes: Blob | undefined, type: string): string | undefined {
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    const made = bytes && addressOf(bytes, type);
    setAddress(made);
    return () => void (made && URL.revokeObjectURL(made));
  }, [bytes, type]);
  return address;
}

export async function save(wilco: Wilco, file: Attachment): Promise<void> {
  const href = addressOf(await wilco.download(file), ANY_TYPE);
  Object.assign(document.createElement('a'), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), MINUTE);
}
