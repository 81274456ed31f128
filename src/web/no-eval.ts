// Zod would try `new Function`, which the Content-Security-Policy forbids. This must run before any schema is made.
import { config } from 'zod';

config({ jitless: true });
