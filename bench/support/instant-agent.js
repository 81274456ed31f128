// A runtime that answers at once, with the time at which its prompt came, on the clock that all processes share.
import { serveAcp } from '../../drill/acp.js';

serveAcp(() => String(process.hrtime.bigint()));
