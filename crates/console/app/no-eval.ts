// The AI SDK's validator tries `eval` as it loads, which the CSP forbids. This has to run before it does.

import { config } from "zod/v4/core";

config({ jitless: true });
