// MiniWoB++'s pages, each solved by a script that has only Tapwright's tools. The page's own reward is the judge.

import { EventEmitter, once } from "node:events";
import { parseArgs } from "node:util";
import { count, pick, runCommand } from "../support/command.ts";
import { Installation } from "../support/installation.ts";
import { sendFile, serveSite } from "../support/site.ts";
import { Episode } from "./miniwob/episode.ts";
import { kinds, UNSOLVED } from "./miniwob/kinds.ts";

const USAGE =
  "Usage: scripts/trial miniwob [--seeds 10] [--first-seed 1] [--tasks KINDS,OR,TASKS] [--transcripts]";

/** Starts one seeded episode, as MiniWoB++'s own harness does, and reports its reward. */
const referee = (seed: number): string => `<script>
  addEventListener("load", () => {
    const end = core.endEpisode;
    core.endEpisode = (...outcome) => {
      end(...outcome);
      fetch("/reward?episode=" + encodeURIComponent(location.href) + "&raw=" + WOB_RAW_REWARD_GLOBAL);
    };
    Math.seedrandom("${seed}");
    core.EPISODE_MAX_TIME = 120000;
    core.startEpisodeReal();
  });
</script></body>`;

await runCommand(USAGE, async () => {
  const { values } = parseArgs({
    options: {
      seeds: { type: "string", default: "10" },
      "first-seed": { type: "string", default: "1" },
      tasks: { type: "string", default: "all" },
      transcripts: { type: "boolean" },
    },
  });
  const firstSeed = count("--first-seed", values["first-seed"]);
  const seeds = Array.from({ length: count("--seeds", values.seeds) }, (_, index) => firstSeed + index);
  const known = Object.entries(kinds).flatMap(([kind, solvers]) =>
    Object.entries(solvers).map(([name, solve]) => ({ kind, name, solve, solved: 0 })),
  );
  const tasks = pick("--tasks", values.tasks, known, ({ kind, name }) => [kind.toLowerCase(), name]);
  const pages = process.env.MINIWOB_PAGES;
  if (!pages)
    throw new Error("MINIWOB_PAGES is not set. `scripts/trial miniwob` installs the pages and sets it.");

  const rewards = new Map<string, number>();
  const events = new EventEmitter();
  using site = await serveSite(async (url, response) => {
    const { searchParams } = url;
    if (url.pathname !== "/reward") {
      return sendFile(response, pages, url, (html) =>
        html.replace("</body>", referee(Number(searchParams.get("seed")))),
      );
    }
    const [episode = ""] = `${searchParams.get("episode")}`.split("#");
    if (!rewards.has(episode)) rewards.set(episode, Number(searchParams.get("raw")));
    events.emit(episode);
    response.end();
  });
  using tapwright = await Installation.forBrowsers(site.url);
  await using agent = await tapwright.overStdio();
  await agent.acquire({ deviceId: "browser-1" });

  for (const task of tasks) {
    for (const seed of seeds) {
      const url = site.at(`/miniwob/${task.name}.html?seed=${seed}`);
      const episode = new Episode(agent);
      try {
        await episode.begin(url);
        await task.solve(episode);
        if (!rewards.has(url)) await once(events, url, { signal: AbortSignal.timeout(5000) });
        if (rewards.get(url) !== 1) throw new Error(`The reward was ${rewards.get(url)}`);
        task.solved++;
      } catch (error) {
        const reason =
          (error as Error).name === "AbortError" ? "The episode did not end" : (error as Error).message;
        console.error(`${task.name}, seed ${seed}: ${reason}`);
        if (values.transcripts) console.error(episode.transcript.join("\n"));
      }
    }
  }

  const score = (some: typeof tasks): string =>
    `${some.reduce((sum, { solved }) => sum + solved, 0)} of ${some.length * seeds.length}`;
  console.log("| Kind | Episodes solved | Tasks |\n|---|--:|---|");
  for (const kind of new Set(tasks.map((task) => task.kind))) {
    const own = tasks.filter((task) => task.kind === kind);
    const names = own.map((task) =>
      task.solved === seeds.length ? task.name : `${task.name} (${score([task])})`,
    );
    console.log(`| ${kind} | ${score(own)} | ${names.join(", ")} |`);
  }
  console.log(`| All | ${score(tasks)} | ${tasks.length} tasks, seeds ${seeds[0]} to ${seeds.at(-1)} |`);
  return tasks.every(({ name, solved }) => solved === seeds.length || UNSOLVED.includes(name));
});
