// Someone at a browser, who meets the pages that the server renders.

import assert from "node:assert/strict";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import type { Browser, Locator, Page } from "playwright-core";
import type { Stage } from "./stage.ts";

export type Decision = "allow acting" | "allow looking" | "deny";

const NARROW = 360;

export class Person implements AsyncDisposable {
  private constructor(
    readonly page: Page,
    private readonly stage: Stage,
  ) {}

  static async signedOut(browser: Browser, stage: Stage): Promise<Person> {
    return new Person(await (await browser.newContext()).newPage(), stage);
  }

  /** The owner, unless an email names someone else. */
  static async signedIn(browser: Browser, stage: Stage, email?: string): Promise<Person> {
    const person = await Person.signedOut(browser, stage);
    await person.page.goto(await stage.installation.run("login-link", ...(email ? ["--person", email] : [])));
    return person;
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Whom the server takes this browser for. */
  async me(): Promise<{ email: string; role: string } | undefined> {
    const response = await this.page.request.get(this.stage.at("/v1/auth/me"));
    if (response.status() === 401) return undefined;
    const { email, role } = await response.json();
    return { email, role };
  }

  async signIn(email: string, password: string): Promise<void> {
    await this.page.getByLabel("Email").fill(email);
    await this.page.getByLabel("Password").fill(password);
    await this.button("Sign in").click();
  }

  /** Answers the consent page that is open. */
  async decide(decision: Decision): Promise<void> {
    const mayAct = this.page.getByRole("checkbox");
    assert.equal(await mayAct.isChecked(), false, "Acting must be a choice");
    if (decision === "allow acting") await mayAct.check();
    await this.button(decision === "deny" ? "Deny" : "Allow").click();
  }

  /** For a client to call with each address that it wants opened. */
  answers(decision: Decision): (url: string) => Promise<void> {
    return async (url) => {
      await this.page.goto(url);
      await this.decide(decision);
    };
  }

  /** Checks the open page in both themes and at two widths. `OAUTH_PICTURES` names a folder to save them in. */
  async inspect(name: string): Promise<void> {
    const { page } = this;
    for (const width of [NARROW, 1280]) {
      await page.setViewportSize({ width, height: 720 });
      for (const colorScheme of ["dark", "light"] as const) {
        await page.emulateMedia({ colorScheme });
        const view = `${name}-${width}-${colorScheme}`;
        const folder = process.env.OAUTH_PICTURES;
        if (folder)
          await page.screenshot({ path: join(folder, `${view}.png`), caret: "initial", fullPage: true });
        assert.equal(
          await page.evaluate("document.documentElement.scrollWidth"),
          width,
          `${view} scrolls sideways`,
        );
        // The rules that axe checks do not depend on the width.
        if (width !== NARROW) continue;
        const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
        assert.deepEqual(
          violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${view} ${id}: ${html}`)),
          [],
        );
      }
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.page.context().close();
  }
}
