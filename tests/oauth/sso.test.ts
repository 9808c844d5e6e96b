// Signing in through a real OpenID Connect provider.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/chromium.ts";
import { Person } from "./person.ts";
import { serveProvider } from "./provider.ts";
import { typescript2 } from "./sdks/typescript.ts";
import { Stage } from "./stage.ts";

const UNVERIFIED = "unverified@example.com";

const browser = await launchChromium();
after(() => browser.close());

/** From Tapwright's sign-in page, through the provider's own pages, and back. */
async function signOn(person: Person, stage: Stage, email: string): Promise<void> {
  const { page } = person;
  await page.getByRole("link", { name: "Sign in with single sign-on" }).click();
  await page.locator("[name=login]").fill(email);
  await page.locator("[name=password]").fill("any");
  await person.button("Sign-in").click();
  await person.button("Continue").click();
  await page.waitForURL(({ origin }) => origin === new URL(stage.url).origin);
}

for (const emailIsInIdToken of [true, false]) {
  test(`with the email ${emailIsInIdToken ? "in the ID token" : "at userinfo alone"}`, {
    timeout: 120_000,
  }, async (t) => {
    using provider = await serveProvider(emailIsInIdToken, UNVERIFIED);
    using stage = await Stage.open(provider.flags);
    await provider.register(stage.at("/login/sso/callback"));
    await stage.invite("bo@example.com", "admin");
    await stage.invite(UNVERIFIED, "member");

    await t.test("a known person signs on, and goes on to the consent page", async () => {
      await using bo = await Person.signedOut(browser, stage);
      await using client = await typescript2.connect(stage.endpoint, "Bo's editor", async (url) => {
        await bo.page.goto(url);
        if (emailIsInIdToken) await bo.inspect("sign-in-sso");
        await signOn(bo, stage, "Bo@Example.com");
        await bo.decide("allow acting");
      });
      assert.deepEqual(await bo.me(), { email: "bo@example.com", role: "admin" });
      assert.match(await client.call("list_devices"), /browser-1/);
    });

    for (const [email, reason] of [
      ["stranger@example.com", /no account/],
      [UNVERIFIED, /verif/i],
    ] as const) {
      await t.test(`${email} is refused, and told why`, async () => {
        const people = await stage.rest("GET", "/v1/people");
        await using person = await Person.signedOut(browser, stage);
        await person.page.goto(stage.at("/login"));
        await signOn(person, stage, email);
        assert.match((await person.page.getByRole("alert").innerText()).replace(email, ""), reason);
        assert.equal(await person.me(), undefined);
        assert.deepEqual(await stage.rest("GET", "/v1/people"), people);
      });
    }
  });
}
