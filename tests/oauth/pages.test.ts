// The pages that the server renders: consent, signing in and invitations.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/chromium.ts";
import { send, serveSite } from "../support/site.ts";
import { Person } from "./person.ts";
import { typescript2 } from "./sdks/typescript.ts";
import { Stage } from "./stage.ts";

const PASSWORD = "correct horse ünd battery";
const timeout = 120_000;

const browser = await launchChromium();
const stage = await Stage.open();
after(async () => {
  await browser.close();
  stage[Symbol.dispose]();
});

test("an invited person sets a password, and signs in with it on the way to consent", {
  timeout,
}, async () => {
  const { link } = await stage.invite("ann@example.com", "member");
  await using ann = await Person.signedOut(browser, stage);
  // A mail scanner opens the link first, which must not spend it.
  await (await fetch(link)).text();
  await ann.page.goto(link);
  await ann.inspect("invitation");
  assert.equal(await ann.me(), undefined);
  await ann.page.getByLabel("Password").fill(PASSWORD);
  await Promise.all([ann.page.waitForEvent("load"), ann.page.keyboard.press("Enter")]);
  assert.deepEqual(await ann.me(), { email: "ann@example.com", role: "member" });

  await using elsewhere = await Person.signedOut(browser, stage);
  const { page } = elsewhere;
  await page.goto(link);
  await elsewhere.inspect("invitation-spent");
  assert.equal(await page.getByLabel("Password").count(), 0);
  assert.equal(await elsewhere.me(), undefined);

  await using client = await typescript2.connect(stage.endpoint, "Ann's editor", async (url) => {
    await page.goto(url);
    await elsewhere.inspect("sign-in");
    assert.equal(await page.getByRole("link", { name: "single sign-on" }).count(), 0);
    await elsewhere.signIn("ann@example.com", "not her password");
    await page.getByRole("alert").waitFor();
    await elsewhere.inspect("sign-in-refused");
    assert.equal(await elsewhere.me(), undefined);

    await elsewhere.signIn(" Ann@Example.com ", PASSWORD);
    await elsewhere.button("Allow").waitFor();
    await elsewhere.inspect("consent");
    const words = await page.locator("body").innerText();
    const redirect = new URL(`${new URL(url).searchParams.get("redirect_uri")}`);
    for (const fact of ["Ann's editor", "ann@example.com", redirect.hostname])
      assert.ok(words.includes(fact), words);
    await elsewhere.decide("allow acting");
  });
  assert.match(await client.call("list_devices"), /browser-1/);
});

test("a new owner, who has no password and types localhost, gets in by a link", { timeout }, async () => {
  await using owner = await Person.signedOut(browser, stage);
  const typed = stage.endpoint.replace("127.0.0.1", "localhost");
  await using client = await typescript2.connect(typed, "First client", async (url) => {
    await owner.page.goto(url);
    await owner.page.getByText("tapwright login-link").waitFor();
    await (await owner.page.context().newPage()).goto(await stage.installation.run("login-link"));
    await owner.page.getByRole("link", { name: "go on" }).click();
    await owner.decide("allow acting");
  });
  assert.match(await client.call("list_devices"), /browser-1/);
});

test("a viewer cannot let a client act", { timeout }, async () => {
  await stage.invite("vi@example.com", "viewer");
  await using viewer = await Person.signedIn(browser, stage, "vi@example.com");
  await using client = await typescript2.connect(stage.endpoint, "Vi's editor", async (url) => {
    await viewer.page.goto(url);
    assert.ok(await viewer.page.getByRole("checkbox").isDisabled());
    await viewer.inspect("consent-viewer");
    await viewer.decide("allow looking");
  });
  assert.match(await client.call("list_devices"), /browser-1/);
  const { access } = await client.tokens();
  assert.equal(await stage.statusOf(access, "acquire_device", { deviceId: "browser-1" }), 403);
});

test("a client's callback gets no cookie, though cookies ignore ports", { timeout }, async () => {
  const cookies: (string | undefined)[] = [];
  using callback = await serveSite((_, response, request) => {
    cookies.push(request.headers.cookie);
    send(response, "Done");
  });
  const consentUrl = async (path: string): Promise<string> => {
    const client_id = await stage.register("Neighbour", callback.at(path));
    const pkce = { code_challenge: "a".repeat(43), code_challenge_method: "S256" };
    return stage.at(
      `/api/mcp/oauth/authorize?${new URLSearchParams({ client_id, response_type: "code", ...pkce })}`,
    );
  };
  await using owner = await Person.signedIn(browser, stage);
  for (const decision of ["deny", "allow looking"] as const) {
    await owner.answers(decision)(await consentUrl("/callback"));
    await owner.page.getByText("Done").waitFor();
  }
  // A callback beneath a cookie's own path is never gone to.
  const held = await owner.page.context().cookies();
  assert.notDeepEqual(held, []);
  for (const { path } of held) {
    assert.equal((await owner.page.goto(await consentUrl(`${path}/callback`)))?.status(), 400, path);
  }
  assert.deepEqual(cookies, [undefined, undefined]);
});

test("markup in a client's name stays text", { timeout }, async () => {
  const name = `</title>"'><img src=${stage.site.at("/img")}><script>alert(1)</script>&lt;`;
  await using owner = await Person.signedIn(browser, stage);
  const { page } = owner;
  await using _client = await typescript2.connect(stage.endpoint, name, async (url) => {
    await page.goto(url);
    assert.ok((await page.locator("body").innerText()).includes(name));
    assert.equal(await page.locator("img[src$='/img'], script").count(), 0);
    await owner.inspect("consent-markup");
    await owner.decide("allow looking");
  });
  assert.equal((await stage.grantsOf(name)).length, 1);
  assert.deepEqual(stage.visits, []);
});
