import type { ReactNode } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { MOD } from '../ui/keys.ts';

const groups: Record<string, Record<string, string[]>> = {
  Anywhere: {
    'Go to anything': [`${MOD} K`],
    Search: ['/'],
    'Go to the tasks': ['G'],
    'Previous or next channel': ['Alt ↑', 'Alt ↓'],
    'Next unread channel': ['N'],
    'Write a message': ['C'],
    'Close the thread': ['Esc'],
    'This list': ['?', `${MOD} /`],
  },
  'On a message': {
    'Previous or next': ['↑', '↓', 'K', 'J'],
    'Reply in the thread': ['R'],
    'Add a reaction': ['+'],
    Edit: ['E'],
    'Mark unread': ['U'],
    'Copy the link': ['L'],
    Delete: ['Del'],
  },
  'While writing': {
    Send: ['Enter'],
    'New line': ['Shift Enter'],
    'Edit your last message': ['↑'],
    'Go to the messages': ['Esc'],
  },
  'In the tasks': {
    'Previous or next task': ['↑', '↓', 'K', 'J'],
    'Open its thread': ['Enter'],
    'Press its button': ['A'],
    'Mark it as seen': ['E'],
    'Mark all as seen': ['Shift M'],
    'Go to the filters, and leave them': ['F', 'Esc'],
  },
  'In a review': {
    'Previous or next line': ['↑', '↓', 'K', 'J'],
    'Previous or next file': ['[', ']'],
    'Comment on the line': ['Enter'],
    'Extend the comment to the line': ['Shift Enter'],
    'Save the comment': [`${MOD} Enter`, 'Esc'],
    'Filter the files': ['F'],
    'Unified or split view': ['V'],
    'Whole task or last turn': ['T'],
    'Send the comments': ['S'],
    Land: ['L'],
    'Go back': ['B'],
  },
};

export default function Help(): ReactNode {
  return (
    <Dialog wide title="Keyboard shortcuts" onClose={closeDialog}>
      <div className="shortcuts">
        {Object.entries(groups).map(([title, shortcuts]) => (
          <section key={title}>
            <h3 className="list-title">{title}</h3>
            <dl>
              {Object.entries(shortcuts).map(([what, keys]) => (
                <div key={what} className="row">
                  <dt className="grow">{what}</dt>
                  {keys.map((key) => (
                    <dd key={key}>
                      <kbd>{key}</kbd>
                    </dd>
                  ))}
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
