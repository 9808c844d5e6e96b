import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { installed } from "../../tests/oauth/installed.ts";
import { Person } from "../../tests/oauth/person.ts";
import { typescript2 } from "../../tests/oauth/sdks/typescript.ts";
import { Stage } from "../../tests/oauth/stage.ts";
import { launchChromium } from "../../tests/support/chromium.ts";
import { count, runCommand } from "../../tests/support/command.ts";
import { megabytesOf, Scratch } from "../../tests/support/scratch.ts";
import { Service } from "../../tests/support/service.ts";
import { machine, middleOf, tableLine } from "../report.ts";
import { CONNECTIONS, Load, type Round } from "./load.ts";

const USAGE = `Usage: scripts/bench mcp [--rounds N] [--seconds N] [--strict]

  --rounds    timed rounds for each server, after one warm-up; by default 3
  --seconds   length of a round; by default 2
  --strict    fail on a missed target too, and not only on a wrong answer`;

const TARGET = 4;
const WARM_UP_SECONDS = 3;

interface Contestant {
  title: string;
  load: Load;
  scratch: Scratch;
}

interface Figures extends Round {
  megabytes: number;
}

async function accessToken(stage: Stage): Promise<string> {
  await using browser = await launchChromium();
  await using owner = await Person.signedIn(browser, stage);
  await using client = await typescript2.connect(stage.endpoint, "Bench", owner.answers("allow acting"));
  return (await client.tokens()).access;
}

async function tapwright(stage: Stage): Promise<Contestant[]> {
  const { url, installation } = stage;
  const { scratch } = installation;
  return [
    {
      title: "Tapwright, API key",
      scratch,
      load: await Load.on(url, await installation.run("key", "create")),
    },
    { title: "Tapwright, OAuth token", scratch, load: await Load.on(url, await accessToken(stage)) },
  ];
}

async function peer(node: string, version: string): Promise<Contestant> {
  const scratch = new Scratch();
  // Bundled, so that it carries no TypeScript loader.
  await build({
    entryPoints: [fileURLToPath(new URL("peer.ts", import.meta.url))],
    outdir: scratch.path,
    outExtension: { ".js": ".mjs" },
    platform: "node",
    format: "esm",
    bundle: true,
    splitting: true,
    minify: true,
    banner: { js: `const require = process.getBuiltinModule("module").createRequire(import.meta.url);` },
  });
  const service = new Service(scratch, [node, join(scratch.path, "peer.mjs"), version], {
    NODE_ENV: "production",
  });
  const load = await Load.on(await service.printed(/^Listening on (\S+)/), "unchecked");
  return { title: `TypeScript SDK ${version}, no token`, scratch, load };
}

/** Round by round, so that whatever else the machine does falls on everyone alike. */
async function race(contestants: Contestant[], rounds: number, seconds: number): Promise<Figures[]> {
  for (const { load } of contestants) await load.run(WARM_UP_SECONDS);
  const samples = contestants.map((): Figures[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, { load, scratch }] of contestants.entries()) {
      samples[index]?.push({ ...(await load.run(seconds)), megabytes: megabytesOf(scratch.processes()) });
    }
  }
  return samples.map((figures) => {
    const median = (key: keyof Figures): number => middleOf(figures.map((figure) => figure[key]));
    return {
      perSecond: median("perSecond"),
      slowestPercentMs: median("slowestPercentMs"),
      megabytes: median("megabytes"),
    };
  });
}

await runCommand(USAGE, async () => {
  const { values: options } = parseArgs({
    options: {
      rounds: { type: "string", default: "3" },
      seconds: { type: "string", default: "2" },
      strict: { type: "boolean" },
    },
  });
  const [rounds, seconds] = [count("--rounds", options.rounds), count("--seconds", options.seconds)];
  const node = installed("TRIALS_NODE_24");
  using stage = await Stage.open(["--rate-limit", "1000000000"]);
  const ours = await tapwright(stage);
  const contestants = [...ours, await peer(node, "1.x"), await peer(node, "2.x")];
  const figures = await race(contestants, rounds, seconds);

  const ofOurs = (key: keyof Figures): number[] => figures.slice(0, ours.length).map((figure) => figure[key]);
  const ofPeers = (key: keyof Figures): number[] => figures.slice(ours.length).map((figure) => figure[key]);
  const speed = Math.min(...ofOurs("perSecond")) / Math.max(...ofPeers("perSecond"));
  const memory = Math.max(...ofOurs("megabytes")) / Math.min(...ofPeers("megabytes"));
  const [isFast, isSmall] = [speed >= TARGET, memory <= 1 / TARGET];
  const met = (isMet: boolean): string => (isMet ? "yes" : "**no**");
  const nodeVersion = execFileSync(node, ["--version"], { encoding: "utf8" }).trim().slice(1);

  console.log(
    `\`tools/call\` over ${CONNECTIONS} connections, every answer checked. Medians of ${rounds} rounds of ${seconds} s,`,
  );
  console.log(`side by side in one run: ${machine}, Node ${nodeVersion}.\n`);
  const lines = [
    ["Server", "Calls a second", "99th percentile, ms", "Memory, MB"],
    ["---", "--:", "--:", "--:"],
    ...figures.map(({ perSecond, slowestPercentMs, megabytes }, index) => [
      `${contestants[index]?.title}`,
      Math.round(perSecond).toLocaleString("en"),
      slowestPercentMs.toFixed(1),
      megabytes.toFixed(0),
    ]),
    ["Our worse ÷ their better", `${speed.toFixed(2)}×`, "", `${memory.toFixed(2)}×`],
    ["Target", `≥ ${TARGET}×`, "", `≤ ${1 / TARGET}×`],
    ["Met", met(isFast), "", met(isSmall)],
  ];
  console.log(lines.map(tableLine).join("\n"));
  return !options.strict || (isFast && isSmall);
});
