import { common, createLowlight } from 'lowlight';
import { createElement, Fragment, type ReactNode } from 'react';

const lowlight = createLowlight(common);

type Piece = ReturnType<typeof lowlight.highlight>['children'][number];

function render(piece: Piece): ReactNode {
  if (piece.type !== 'element') return piece.type === 'text' ? piece.value : null;
  return createElement(
    'span',
    { className: [piece.properties.className].flat().join(' ') },
    ...piece.children.map(render),
  );
}

export default function Highlighted({ code, language }: { code: string; language: string }): ReactNode {
  if (!lowlight.registered(language)) return code;
  return createElement(Fragment, null, ...lowlight.highlight(language, code).children.map(render));
}
