import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { count, runCommand } from "../../tests/support/command.ts";
import { binary, root } from "../../tests/support/installation.ts";
import { Scratch } from "../../tests/support/scratch.ts";
import { type Contestant, mobileMcp, openSettings, startTapwright, tapwright, Walk } from "./contestants.ts";
import { Phones } from "./phones.ts";

const USAGE = `Usage: scripts/bench phone [--repeats N] [--strict]

Times the host's side only: the test phone answers at once, which no real phone does.

  --repeats   timed runs of each row (default 100)
  --strict    fail on a missed target too, and not only on a wrong answer`;

const WARM_UPS = 10;
const FLEET = 50;
/** What the slow phone takes over each request. */
const SLOW_MS = 500;

const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
const row = (...cells: (string | number)[]): void =>
  console.log(`| ${cells.map((cell) => (typeof cell === "number" ? +cell.toFixed(2) : cell)).join(" | ")} |`);

/** A contestant with a phone to itself, since Android allows one automation client at a time. */
class Lane implements Disposable {
  readonly scratch = new Scratch();
  readonly times: number[] = [];
  phones!: Phones;
  walk!: Walk;

  async start(contestant: Contestant, wrapper: string[] = []): Promise<void> {
    this.phones = await Phones.start(this.scratch, 1);
    this.walk = new Walk(await contestant.start(this.scratch, this.phones, wrapper));
    for (let round = 0; round < WARM_UPS; round++) await this.step();
  }

  async step(): Promise<number> {
    const millis = await this.walk.step();
    this.walk.check(await this.phones.record(0));
    return millis;
  }

  [Symbol.dispose](): void {
    this.scratch[Symbol.dispose]();
  }
}

/** In a run of its own, since tracing slows a process down. */
async function costOfOneStep(contestant: Contestant): Promise<{ processes?: number; streams: number }> {
  using lane = new Lane();
  const log = join(lane.scratch.path, "execve");
  const canTrace = spawnSync("strace", ["-V"]).status === 0;
  await lane.start(
    contestant,
    canTrace ? ["strace", "-f", "-z", "-qq", "-e", "trace=execve", "-o", log] : [],
  );
  const started = (): number => (canTrace ? readFileSync(log, "utf8").split("execve(").length : 0);
  const [processes, { streams }] = [started(), await lane.phones.record(0)];
  await lane.step();
  return {
    processes: canTrace ? started() - processes : undefined,
    streams: (await lane.phones.record(0)).streams - streams,
  };
}

async function race(repeats: number): Promise<boolean> {
  using ours = new Lane();
  using theirs = new Lane();
  await ours.start(tapwright);
  await theirs.start(mobileMcp);
  for (let round = 0; round < repeats; round++) {
    for (const lane of round % 2 ? [ours, theirs] : [theirs, ours]) lane.times.push(await lane.step());
  }
  const ratio = median(theirs.times) / median(ours.times);
  const [ourCost, theirCost] = [await costOfOneStep(tapwright), await costOfOneStep(mobileMcp)];
  row(
    "Warm tap and observation, ms",
    median(ours.times),
    median(theirs.times),
    `${ratio.toFixed(1)}×, target 5×`,
  );
  row(
    "Host processes started",
    ourCost.processes ?? "needs strace",
    theirCost.processes ?? "needs strace",
    "target 0",
  );
  row("adb streams opened", ourCost.streams, theirCost.streams, "target 0");
  return ratio >= 5 && !ourCost.processes && ourCost.streams === 0;
}

async function largeDump(repeats: number): Promise<boolean> {
  using scratch = new Scratch();
  const phones = await Phones.start(scratch, 1);
  await phones.post(0, "com.example.longlist");
  await phones.post(0, { dense: true, listRows: 1000 });
  const options = { env: { ...process.env, ...phones.env }, maxBuffer: 1 << 26, encoding: "utf8" } as const;
  const [xml, file] = [
    execFileSync("adb", ["exec-out", "uiautomator", "dump", "/dev/tty"], options),
    join(scratch.path, "dump.xml"),
  ];
  writeFileSync(file, xml);
  // With the product's own features, so that nothing else is built again.
  const build = [
    "build",
    "--quiet",
    "--release",
    "--locked",
    "-p",
    "tapwright",
    "-p",
    "tapwright-phone",
    "--example",
    "render",
  ];
  if (binary.startsWith(root)) execFileSync("cargo", build, { cwd: root, stdio: "inherit" });
  const printed = execFileSync(join(dirname(binary), "examples/render"), Array(repeats).fill(file), options);
  const millis = median([...printed.matchAll(/^# .* ([\d.]+) ms$/gm)].map(([, figure]) => Number(figure)));
  row(`Dump of ${xml.split("<node ").length - 1} nodes to a snapshot, ms`, millis, "", "target under 20");
  return millis < 20;
}

async function fleet(): Promise<boolean> {
  using scratch = new Scratch();
  const phones = await Phones.start(scratch, FLEET);
  const client = await startTapwright(scratch, phones);
  const walks: Walk[] = [];
  for (let number = 1; number <= FLEET; number++)
    walks.push(new Walk(await openSettings(client, `test-phone-${number}`)));
  const tapAll = async (): Promise<number[]> =>
    (await Promise.all(walks.map((walk) => walk.step()))).toSorted((a, b) => b - a);
  await tapAll();
  const [slowest = 0] = await tapAll();
  await phones.post(0, { delayMs: SLOW_MS });
  const [stalled = 0, slowestOfRest = 0] = await tapAll();
  // Ids are given out in no fixed order, but every phone has had as many taps.
  for (const [index, walk] of walks.entries()) walk.check(await phones.record(index));
  row(`${FLEET} phones tapped at once, slowest, ms`, slowest, "", "");
  row(
    `The same while one takes ${Math.round(stalled)} ms, slowest of the rest, ms`,
    slowestOfRest,
    "",
    "target: not held up",
  );
  return slowestOfRest < stalled / 2;
}

await runCommand(USAGE, async () => {
  const { values: options } = parseArgs({
    options: { repeats: { type: "string", default: "100" }, strict: { type: "boolean" } },
  });
  const repeats = count("--repeats", options.repeats);
  console.log(
    `Medians of ${repeats}, side by side: ${cpus().length} cores, load ${loadavg()[0]?.toFixed(1)}. Time on the phone is not measured.\n`,
  );
  row("Row", tapwright.title, mobileMcp.title, "");
  row("---", "--:", "--:", "---");
  const met = [await race(repeats), await largeDump(repeats), await fleet()];
  return !options.strict || met.every(Boolean);
});
