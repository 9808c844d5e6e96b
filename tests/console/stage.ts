// A real server with a scripted model, and a person who visits its console in Chromium.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import type { Browser, Locator, Page } from "playwright-core";
import { binary, type Installation } from "../support/installation.ts";
import { Scratch } from "../support/scratch.ts";
import { Service } from "../support/service.ts";

const WIDE = { width: 1440, height: 900 };
export const NARROW = { width: 390, height: 800 };

export class Model implements Disposable {
  private constructor(
    readonly scratch: Scratch,
    readonly url: string,
  ) {}

  static async start(): Promise<Model> {
    const scratch = new Scratch();
    const service = new Service(scratch, [join(dirname(binary), "scripted-model")], {});
    return new Model(scratch, await service.printed(/^Listening on (\S+)/));
  }

  get flags(): string[] {
    return ["--model", "compatible/scripted", "--model-url", `${this.url}/v1`];
  }

  async willAnswer(...answers: object[]): Promise<void> {
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${this.url}/script`, {
      method: "POST",
      headers,
      body: JSON.stringify(answers),
    });
    assert.ok(response.ok, await response.text());
  }

  [Symbol.dispose](): void {
    this.scratch[Symbol.dispose]();
  }
}

/** A model's answer that calls one tool, once for each input. */
export const calls = (name: string, ...inputs: object[]): object => ({
  calls: inputs.map((input) => ({ name, input })),
});

export async function eventually(what: string, holds: () => Promise<boolean> | boolean): Promise<void> {
  const deadline = performance.now() + 30_000;
  while (!(await holds())) {
    assert.ok(performance.now() < deadline, `It never came true that ${what}`);
    await new Promise((resume) => setTimeout(resume, 50));
  }
}

/** Ends by failing if the page logged an error that the test did not expect, or broke its CSP. */
export class Visitor implements AsyncDisposable {
  readonly #errors: string[] = [];
  readonly #expected: RegExp[] = [];

  private constructor(readonly page: Page) {
    page.on("pageerror", (error) => this.#errors.push(String(error.stack)));
    page.on("console", (line) => {
      if (line.type() === "error") this.#errors.push(`${line.text()} ${line.location().url}`);
    });
  }

  static async arrive(browser: Browser, url: string, viewport = WIDE): Promise<Visitor> {
    const context = await browser.newContext({ viewport, reducedMotion: "reduce" });
    await context.addInitScript(
      `addEventListener("securitypolicyviolation", (it) => console.error("CSP", it.blockedURI, it.sourceFile))`,
    );
    const visitor = new Visitor(await context.newPage());
    await visitor.page.goto(url);
    return visitor;
  }

  static async signedIn(browser: Browser, installation: Installation, viewport = WIDE): Promise<Visitor> {
    return Visitor.arrive(browser, await installation.run("login-link"), viewport);
  }

  /** Chromium logs every failed request as an error. */
  expectError(pattern: RegExp): void {
    this.#expected.push(pattern);
  }

  get composer(): Locator {
    return this.page.getByRole("textbox", { name: "Message" });
  }

  get screen(): Locator {
    return this.page.getByRole("img", { name: /^The screen of/ });
  }

  /** Of the middle of the device's screen, as the console shows it. */
  screenColour(): Promise<"green" | "other"> {
    return this.screen.evaluate((picture: HTMLImageElement) => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d");
      canvas?.drawImage(picture, picture.naturalWidth / 2, picture.naturalHeight / 2, 1, 1, 0, 0, 1, 1);
      const [red = 0, green = 0] = canvas?.getImageData(0, 0, 1, 1).data ?? [];
      return red < 40 && green > 140 ? "green" : "other";
    });
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  call(title: string): Locator {
    return this.page.getByRole("figure", { name: title, exact: true });
  }

  sees(text: string | RegExp, within: Locator = this.page.getByRole("main")): Promise<void> {
    return within.getByText(text).first().waitFor();
  }

  /** Sends a message, as soon as the last turn has ended. */
  async say(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.page.getByRole("button", { name: "Send", disabled: false }).waitFor();
    await this.composer.press("Enter");
  }

  /** Checks the page as it stands in both themes. `CONSOLE_PICTURES` names a folder to save them in. */
  async inspect(name: string): Promise<void> {
    const { page } = this;
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      const folder = process.env.CONSOLE_PICTURES;
      if (folder)
        await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), caret: "initial" });
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(
        serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        [],
      );
    }
    const tooWide = await page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll("[role=log]")].some(
        (box) => box.scrollWidth > box.clientWidth,
      ),
    );
    assert.ok(!tooWide, `${name} scrolls sideways`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const unexpected = this.#errors.filter((error) => !this.#expected.some((it) => it.test(error)));
    await this.page.context().close();
    assert.deepEqual(unexpected, []);
  }
}
