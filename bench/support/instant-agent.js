// A runtime that answers at once with the time that its prompt arrived, read from a clock that all processes share.
import { serveAcp } from '../../drill/acp.js';

serveAcp(() => String(process.hrtime.bigint()));
