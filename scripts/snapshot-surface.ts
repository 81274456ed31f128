// Adds new names in the public surface to its snapshot. To remove a name, delete its line by hand.
import { writeFileSync } from 'node:fs';
import { findBreakingChanges, readSnapshot, readSurface, SNAPSHOT } from '../test/compatibility/surface.ts';

const current = await readSurface();
const broken = findBreakingChanges(readSnapshot(), current);
if (broken.length === 0) writeFileSync(SNAPSHOT, `${current.join('\n')}\n`);
else console.error(['The snapshot was not updated, because these changes would break users:', ...broken].join('\n  '));
process.exitCode = broken.length > 0 ? 1 : 0;
