// The trials are only as good as their judges, so each is shown to refuse a wrong answer.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Effect } from "./support/agent.ts";
import { shows } from "./support/snapshot.ts";
import type { Press } from "./trials/kill-site.ts";
import { type Round, wrongsOf } from "./trials/kill-verdict.ts";

test("text counts as shown only on a line that is there now", () => {
  const diff = '- text "Cart holds 1"\n+ text "Cart holds 2"\n! console "Cart holds 3"\n';
  assert.deepEqual(
    [1, 2, 3].map((count) => shows(diff, `Cart holds ${count}`)),
    [false, true, false],
  );
});

test("an effect is wrong exactly when the site's record contradicts it", () => {
  const round = (effect: Effect | undefined): Round => ({
    ...{ number: 1, victim: "server", button: "fetch", delay: 0, killedAt: 10, orphans: [], told: "" },
    stored: effect,
  });
  const allowed = (...presses: Press[]): (Effect | undefined)[] =>
    ([undefined, "none", "possible", "confirmed", "partial"] as const).filter(
      (effect) => wrongsOf(round(effect), presses).length === 0,
    );
  assert.deepEqual(allowed(), [undefined, "none", "possible"]);
  assert.deepEqual(allowed({ repliedAt: 11 }), ["possible"]);
  assert.deepEqual(allowed({ repliedAt: 9 }), ["possible", "confirmed"]);
  assert.deepEqual(allowed({ repliedAt: 8 }, { repliedAt: 9 }), []);
});
