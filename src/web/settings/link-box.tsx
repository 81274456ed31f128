import type { ReactNode } from 'react';
import { encode } from 'uqr';
import { isLoopback, LOOPBACK_WARNING } from '../../protocol/links.ts';
import { CopyField } from '../ui/copy.tsx';
import { TextWithCode } from '../ui/text.tsx';

/** Black on white in either theme, which is what cameras expect. */
function QrCode({ text }: { text: string }): ReactNode {
  const { data, size } = encode(text, { border: 3 });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <svg
      viewBox={`0 0 ${size} ${size}`}
      width={220}
      height={220}
      shapeRendering="crispEdges"
      role="img"
      aria-label="The link as a QR code"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={squares.join('')} />
    </svg>
  );
}

/** A link to share. A QR code is shown only if another device could open the link. */
export function LinkBox({ url, label, hint }: { url: string; label: string; hint: string }): ReactNode {
  return (
    <>
      <CopyField label={label} hint={hint} text={url} />
      {isLoopback(new URL(url).hostname) ? (
        <div className="callout" data-tone="warn">
          <span>
            <TextWithCode text={LOOPBACK_WARNING} />
          </span>
        </div>
      ) : (
        <QrCode text={url} />
      )}
    </>
  );
}
