// The other browser servers, each at the fastest settings that still show the page's text.

import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../tests/support/installation.ts";
import { imageOf, textOf } from "../../tests/support/mcp.ts";
import { Scratch } from "../../tests/support/scratch.ts";
import { browserFlags, type Contestant, chromium, type Field, Peer, type Session } from "./contestant.ts";

const installed = (path: string): string => join(root, "bench/peers/node_modules", path);
const versions = JSON.parse(readFileSync(join(root, "bench/peers/package.json"), "utf8")).dependencies;

function writeConfig(scratch: Scratch, config: object): string[] {
  const path = join(scratch.path, "config.json");
  writeFileSync(path, JSON.stringify(config));
  return ["--config", path];
}

/** Its actions write their snapshot to a file, so they are told to take none, and one is asked for after each. */
class Playwright extends Peer implements Session {
  static start(): Promise<Session> {
    const scratch = new Scratch();
    return new Playwright(scratch).connect([
      process.execPath,
      installed("@playwright/mcp/cli.js"),
      ...["--headless", "--isolated", "--executable-path", chromium, "--viewport-size", "1280x720"],
      ...["--timeout-settle", "0", "--snapshot-mode", "none", "--codegen", "none", "--no-webmcp"],
      ...["--timeout-action", "120000"],
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ...writeConfig(scratch, { browser: { launchOptions: { args: browserFlags } } }),
    ]);
  }

  protected async readPage(): Promise<string> {
    return textOf(await this.call("browser_snapshot"));
  }

  protected refPattern(role: string, name: string): string {
    return `${role} ${name}.*?\\[ref=(\\w+)\\]`;
  }

  async open(url: string): Promise<string> {
    await this.call("browser_navigate", { url });
    return this.snapshot();
  }

  async click(target: string): Promise<string> {
    await this.call("browser_click", { target });
    return this.snapshot();
  }

  async fillAndSubmit(fields: Field[], submit: string): Promise<string> {
    await this.call("browser_fill_form", {
      fields: fields.map(({ label, ref, value }) => ({ name: label, target: ref, type: "textbox", value })),
    });
    return this.click(submit);
  }

  async screenshot(): Promise<Buffer> {
    return imageOf(await this.call("browser_take_screenshot", { type: "jpeg", scale: "css" }));
  }
}

/** Each call starts a process, so an action and its snapshot go in one batch. */
class AgentBrowser extends Peer implements Session {
  static start(): Promise<Session> {
    const scratch = new Scratch();
    const native = installed(`agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
    // Its install script, which we skip, would do this.
    chmodSync(native, 0o755);
    return new AgentBrowser(scratch).connect([native, "mcp", "--tools", "all", ...writeConfig(scratch, {})], {
      AGENT_BROWSER_EXECUTABLE_PATH: chromium,
      AGENT_BROWSER_ARGS: browserFlags.join("\n"),
      AGENT_BROWSER_SOCKET_DIR: scratch.path,
      AGENT_BROWSER_DEFAULT_TIMEOUT: "120000",
    });
  }

  async #batch(...commands: string[][]): Promise<string> {
    return textOf(await this.call("agent_browser_batch", { commands, bail: true, omitCommand: true }));
  }

  protected async readPage(): Promise<string> {
    return textOf(await this.call("agent_browser_snapshot", { interactive: false }));
  }

  protected refPattern(role: string, name: string): string {
    // A batch answers with the snapshot inside JSON.
    return `${role} ${name.replaceAll('"', '\\\\?"')} \\[[^\\]]*ref=(\\w+)`;
  }

  override async warmUp(): Promise<void> {
    await super.warmUp();
    this.scratch.adopt(Number(readFileSync(join(this.scratch.path, "default.pid"), "utf8")));
    await this.#batch(["set", "viewport", "1280", "720"]);
  }

  async open(url: string): Promise<string> {
    this.lastSnapshot = await this.#batch(["open", url], ["snapshot", "--delta", "--full"]);
    return this.lastSnapshot;
  }

  click(ref: string): Promise<string> {
    return this.#batch(["click", `@${ref}`], ["snapshot", "--delta"]);
  }

  override lookAgain(): Promise<string> {
    return this.#batch(["snapshot", "--delta"]);
  }

  fillAndSubmit(fields: Field[], submit: string): Promise<string> {
    const fills = fields.map(({ ref, value }) => ["fill", `@${ref}`, value]);
    return this.#batch(...fills, ["click", `@${submit}`], ["snapshot", "--delta"]);
  }

  async screenshot(): Promise<Buffer> {
    return imageOf(await this.call("agent_browser_screenshot", { format: "jpeg" }));
  }
}

class DevTools extends Peer implements Session {
  static start(): Promise<Session> {
    const scratch = new Scratch();
    const command = [
      process.execPath,
      installed(".bin/chrome-devtools-mcp"),
      ...["--headless", "--isolated", "--executablePath", chromium, "--viewport", "1280x720"],
      ...["--no-page-id-routing", "--no-source-maps", "--no-usage-statistics", "--no-performance-crux"],
      ...["--workspace", scratch.path, ...browserFlags.map((flag) => `--chromeArg=${flag}`)],
    ];
    return new DevTools(scratch).connect(command, {
      CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1",
      CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1",
    });
  }

  protected async readPage(): Promise<string> {
    return textOf(await this.call("take_snapshot"));
  }

  protected refPattern(role: string, name: string): string {
    return `uid=(\\w+) ${role} ${name}`;
  }

  async open(url: string): Promise<string> {
    await this.call("navigate_page", { url, timeout: 120_000 });
    return this.snapshot();
  }

  async click(uid: string): Promise<string> {
    this.lastSnapshot = textOf(await this.call("click", { uid, includeSnapshot: true }));
    return this.lastSnapshot;
  }

  async fillAndSubmit(fields: Field[], submit: string): Promise<string> {
    await this.call("fill_form", { elements: fields.map(({ ref, value }) => ({ uid: ref, value })) });
    return this.click(submit);
  }

  async screenshot(): Promise<Buffer> {
    return imageOf(await this.call("take_screenshot", { format: "jpeg" }));
  }
}

const peer = (id: string, name: string, start: Contestant["start"]): Contestant => ({
  id,
  title: `${name} ${versions[name]}`,
  start,
});

export const peers: Contestant[] = [
  peer("playwright", "@playwright/mcp", Playwright.start),
  peer("agent-browser", "agent-browser", AgentBrowser.start),
  peer("devtools", "chrome-devtools-mcp", DevTools.start),
];
