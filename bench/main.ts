import { parseArgs } from "node:util";
import { count, pick, runCommand } from "../tests/support/command.ts";
import { peers } from "./contestants/peers.ts";
import { tapwright } from "./contestants/tapwright.ts";
import { Lane } from "./lane.ts";
import { serveBench } from "./pages/site.ts";
import { heading, judge, line, type Outcomes, STALE_NOTE } from "./report.ts";
import { DEFAULT_SETS, type Row, rows } from "./rows.ts";

const everyone = [tapwright, ...peers];

const USAGE = `Usage: scripts/bench [--rows LIST] [--contestants LIST] [--repeats N] [--strict]

  --rows          all, or sets (large), kinds (step) and rows (large.step); by default ${DEFAULT_SETS}
                  ${rows.map(({ id }) => id).join(" ")}
  --contestants   by default ${everyone.map(({ id }) => id)}
  --repeats       timed runs of each row, after one warm-up
  --strict        fail on a missed target too, and not only on a wrong answer from Tapwright`;

/** Round by round, so that whatever else the machine does falls on everyone alike. */
async function race(row: Row, repeats: number, lanes: Lane[]): Promise<Outcomes> {
  const outcomes: Outcomes = new Map(lanes.map(({ contestant }) => [contestant, []]));
  const warmUps = row.unit === "ms" ? 1 : 0;
  for (let round = 1; round <= warmUps + repeats; round++) {
    const first = round % lanes.length;
    for (const lane of [...lanes.slice(first), ...lanes.slice(0, first)]) {
      const samples = outcomes.get(lane.contestant);
      if (!Array.isArray(samples)) continue;
      try {
        if (round === 1 && row.on) await lane.open(row.on, row);
        const sample = await row.measure(lane, round);
        if (round > warmUps) samples.push(sample);
      } catch (error) {
        outcomes.set(lane.contestant, error as Error);
        await lane[Symbol.asyncDispose]();
      }
    }
  }
  return outcomes;
}

await runCommand(USAGE, async () => {
  const { values: options } = parseArgs({
    options: {
      rows: { type: "string", default: `${DEFAULT_SETS}` },
      contestants: { type: "string", default: "all" },
      repeats: { type: "string" },
      strict: { type: "boolean" },
    },
  });
  const chosen = pick("--rows", options.rows, rows, ({ id }) => [id, ...id.split(".")]);
  const contestants = pick("--contestants", options.contestants, everyone, ({ id }) => [id]);
  const timedRepeats = options.repeats === undefined ? undefined : count("--repeats", options.repeats);

  using site = await serveBench();
  const lanes = contestants.map((contestant) => new Lane(contestant, site));
  const notes = new Set<string>();
  let passed = true;
  console.log(heading(contestants));
  for (const row of chosen) {
    const repeats = (row.unit === "ms" && timedRepeats) || row.repeats;
    const outcomes = await race(row, repeats, lanes);
    console.log(line(row, repeats, outcomes));
    for (const [contestant, outcome] of outcomes) {
      if (outcome instanceof Error) {
        notes.add(
          `${contestant.title} failed ${row.id}: \`${JSON.stringify(outcome.message.slice(0, 600))}\``,
        );
        passed &&= contestant !== tapwright;
      } else if (outcome.some(({ wasStale }) => wasStale)) {
        notes.add(STALE_NOTE);
      }
    }
    if (options.strict) passed &&= judge(row, outcomes).isMet === true;
  }
  for (const note of notes) console.log(`\n${note}`);
  for (const lane of lanes) await lane[Symbol.asyncDispose]();
  return passed;
});
