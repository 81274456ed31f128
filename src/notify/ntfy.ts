import type { NotifierTarget, Push } from '../protocol/notifiers.ts';
import type { PushRequest } from './post.ts';

/** Users' text goes only in the body, because ntfy treats headers as commands. */
export const ntfy = ({ type, line, text, link }: Push, { secret }: NotifierTarget): PushRequest => ({
  headers: {
    'content-type': 'text/plain; charset=utf-8',
    title: 'Wilco',
    click: link,
    priority: ['finished', 'reminder', 'test'].includes(type) ? 'default' : 'high',
    ...(secret && { authorization: `Bearer ${secret}` }),
  },
  body: [line, ...(text === null ? [] : [`“${text}”`]), link].join('\n'),
});
