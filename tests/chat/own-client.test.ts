// The example in docs/chat-api.md, run as it is written, and what a page on another origin needs.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { root } from "../support/installation.ts";
import { SETTINGS, Stage } from "./stage.ts";

test("the documented client works with a minted token, and only an allowed origin may call", async () => {
  using stage = await Stage.start(1);
  const origin = "https://chat.example";
  await stage.serve([...stage.model(), "--allow-origin", origin]);
  const { token } = await (await stage.person()).expect(200, "POST", "/v1/auth/token");

  const example =
    /```js\n([\s\S]*?)```/.exec(readFileSync(join(root, "docs/chat-api.md"), "utf8"))?.[1] ?? "";
  const options = { cwd: root, env: { TAPWRIGHT_URL: stage.url, TAPWRIGHT_TOKEN: token } };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--input-type=module", "-e", example],
    options,
  );
  assert.match(stdout, /^tool-open_app: confirmed.*\nDone\.\n$/);
  assert.equal((await stage.phone()).foreground, SETTINGS);

  const allowed = async (from: string): Promise<string | null> => {
    const headers = {
      origin: from,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization",
    };
    return (await fetch(`${stage.url}/v1/copilot`, { method: "OPTIONS", headers })).headers.get(
      "access-control-allow-origin",
    );
  };
  assert.deepEqual([await allowed(origin), await allowed("https://other.example")], [origin, null]);
});
