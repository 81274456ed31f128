// Adds what is new in the public surface to its snapshot. To drop a name, its line must be deleted by hand.
import { writeFileSync } from 'node:fs';
import { breaks, readSnapshot, readSurface, SNAPSHOT } from '../test/compatibility/surface.ts';

const present = await readSurface();
const broken = breaks(readSnapshot(), present);
if (broken.length === 0) writeFileSync(SNAPSHOT, `${present.join('\n')}\n`);
else console.error(['The snapshot is unchanged, since these would break users:', ...broken].join('\n  '));
process.exitCode = broken.length > 0 ? 1 : 0;
