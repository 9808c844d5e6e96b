// The cost of a chat turn, beside a plain AI SDK server on the same scripted model. It reads /proc.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { chunksIn, Person, said } from "../../tests/chat/client.ts";
import { Stage } from "../../tests/chat/stage.ts";
import { count, runCommand } from "../../tests/support/command.ts";
import { root } from "../../tests/support/installation.ts";
import { Service } from "../../tests/support/service.ts";
import { machine, middleOf, tableLine } from "../report.ts";

const USAGE = `Usage: scripts/bench chat [--rounds N] [--messages N]

  --rounds N     How often each server takes each row, in turn (default 5)
  --messages N   The length of the long thread (default 5000)`;

const DELTAS = 200;
const MS_IN_A_TICK = 10;
const ROWS = [
  { title: "1 at once, deltas in a burst", atOnce: 1, inARow: 40, pauseMs: 0 },
  { title: "1 at once, deltas 1 ms apart", atOnce: 1, inARow: 8, pauseMs: 1 },
  { title: "200 at once, deltas 5 ms apart", atOnce: 200, inARow: 1, pauseMs: 5 },
];

interface Server {
  person: Person;
  pid: number;
}

function cpuMs({ pid }: Server): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[11]) + Number(fields[12])) * MS_IN_A_TICK;
}

const peakMiB = ({ pid }: Server): number =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;

/** Takes a turn, checks that all of it came, and gives the time to its first chunk and to its first word. */
async function turn(person: Person, id: string, words: number, pauseMs: number): Promise<[number, number]> {
  const began = performance.now();
  const message = { id: randomUUID(), ...said(`say ${words} words every ${pauseMs} ms`) };
  const reader = (await person.fetch("POST", "/v1/copilot", { id, messages: [message] })).body?.getReader();
  let [stream, toChunk, toWord] = ["", 0, 0];
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    stream += Buffer.from(read.value).toString("latin1");
    toChunk ||= performance.now() - began;
    toWord ||= stream.includes("text-delta") ? performance.now() - began : 0;
  }
  const chunks = chunksIn(stream);
  assert.equal(chunks.map(({ delta }) => delta ?? "").join(""), "word ".repeat(words), stream.slice(-300));
  assert.equal(chunks.at(-1).type, "finish");
  return [toChunk, toWord];
}

async function startPeer(stage: Stage): Promise<Server> {
  // Bundled, so that it pays for no TypeScript loader.
  const outfile = join(stage.scratch.path, "peer.cjs");
  await build({
    entryPoints: [join(root, "bench/chat/peer.ts")],
    bundle: true,
    platform: "node",
    outfile,
    logLevel: "error",
  });
  const peer = new Service(stage.scratch, [process.execPath, outfile, `${stage.modelUrl}/v1`], {
    NODE_ENV: "production",
  });
  return { person: new Person({ url: await peer.printed(/^Listening on (\S+)/) }, ""), pid: peer.pid };
}

function printRow(title: string, [ours = 0, other = 0]: number[]): void {
  console.log(tableLine([title, ours.toFixed(1), other.toFixed(1), (ours / other).toFixed(2)]));
}

async function compare(servers: Server[], rounds: number): Promise<void> {
  console.log(`${tableLine(["Row", "Tapwright", "streamText", "Ratio"])}\n|-|-|-|-|`);
  for (const { title, atOnce, inARow, pauseMs } of ROWS) {
    const lane = async ({ person }: Server): Promise<void> => {
      for (let done = 0; done < inARow; done++) await turn(person, randomUUID(), DELTAS, pauseMs);
    };
    const round = async (): Promise<void> => {
      for (const server of servers) await Promise.all(Array.from({ length: atOnce }, () => lane(server)));
    };
    await round();
    const warm = servers.map(cpuMs);
    for (let done = 0; done < rounds; done++) await round();
    const turns = rounds * atOnce * inARow;
    printRow(
      `${title}: CPU a turn (ms)`,
      servers.map((server, index) => (cpuMs(server) - (warm[index] ?? 0)) / turns),
    );
    printRow(`${title}: peak memory (MiB)`, servers.map(peakMiB));
  }
}

async function longThread(person: Person, messages: number): Promise<void> {
  const WORDS = 60;
  for (let sent = 0; sent < messages; sent += 2) await turn(person, "long", WORDS, 0);
  const times: [number[][], number[][]] = [[], []];
  for (let done = 0; done < 50; done++) {
    times[0].push(await turn(person, "long", WORDS, 0));
    times[1].push(await turn(person, randomUUID(), WORDS, 0));
  }
  assert.ok((await person.get("/v1/copilot/threads/long?limit=1")).thread.messageCount >= messages);
  console.log(
    `\n${tableLine(["Tapwright alone", `${messages} messages`, "New thread", "Ratio"])}\n|-|-|-|-|`,
  );
  for (const [index, title] of [
    "First chunk (ms)",
    "First word, the model's reading included (ms)",
  ].entries()) {
    printRow(
      title,
      times.map((samples) => middleOf(samples.map((sample) => sample[index] ?? 0))),
    );
  }
}

await runCommand(USAGE, async () => {
  const options = {
    rounds: { type: "string", default: "5" },
    messages: { type: "string", default: "5000" },
  } as const;
  const { values } = parseArgs({ options });
  const [rounds, messages] = [count("--rounds", values.rounds), count("--messages", values.messages)];
  using stage = await Stage.start(0);
  await stage.serve();
  const person = await stage.person();
  // Checking the password took memory that no turn does.
  await stage.serve();
  console.log(`${DELTAS} deltas a turn, on ${machine}.\n`);
  await compare([{ person, pid: stage.server?.pid ?? 0 }, await startPeer(stage)], rounds);
  await longThread(person, messages);
  return true;
});
