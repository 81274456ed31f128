import { common, createLowlight } from 'lowlight';
import { createElement, Fragment, type ReactNode } from 'react';

export const lowlight = createLowlight(common);

export type HighlightNode = ReturnType<typeof lowlight.highlight>['children'][number];

function render(node: HighlightNode): ReactNode {
  if (node.type !== 'element') return node.type === 'text' ? node.value : null;
  return createElement(
    'span',
    { className: [node.properties.className].flat().join(' ') },
    ...node.children.map(render),
  );
}

export default function Highlighted({ code, language }: { code: string; language: string }): ReactNode {
  if (!lowlight.registered(language)) return code;
  return createElement(Fragment, null, ...lowlight.highlight(language, code).children.map(render));
}
