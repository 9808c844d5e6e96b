// The official Python SDK, in a process of its own. client.py describes the lines between the two.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { Input } from "../../support/agent.ts";
import { Scratch } from "../../support/scratch.ts";
import { installed } from "../installed.ts";
import { type Browse, type Connection, MODERN, type Sdk, type Tokens } from "./sdk.ts";

const script = fileURLToPath(new URL("client.py", import.meta.url));

class Python implements Connection {
  readonly #scratch = new Scratch();
  /** Emits each answer under its id, and `error` when the process or the browser fails. */
  readonly #answers = new EventEmitter().on("error", () => {}).setMaxListeners(0);
  readonly #child;
  #lastId = 0;

  constructor(
    endpoint: string,
    clientName: string,
    public browse: Browse,
  ) {
    const child = spawn(installed("TRIALS_PYTHON"), [script, endpoint, clientName], {
      env: this.#scratch.env,
    });
    this.#child = child;
    if (child.pid) this.#scratch.adopt(child.pid);
    const fail = (error: unknown): boolean => this.#answers.emit("error", error);
    text(child.stderr).then((errors) => fail(new Error(`Python ended: ${errors}`)), fail);
    createInterface(child.stdout).on("line", (line) => {
      const message = JSON.parse(line);
      if (message.open) this.browse(message.open).catch(fail);
      else this.#answers.emit(`${message.id}`, message);
    });
  }

  async #ask<T>(command: object): Promise<T> {
    const id = ++this.#lastId;
    this.#child.stdin.write(`${JSON.stringify({ id, ...command })}\n`);
    const [{ result, error }] = await once(this.#answers, `${id}`);
    if (error) throw new Error(error);
    return result;
  }

  revision = (): Promise<string> => this.#ask({ do: "revision" });
  call = (name: string, input: Input = {}): Promise<string> => this.#ask({ do: "call", name, input });
  tokens = (): Promise<Tokens> => this.#ask({ do: "tokens" });
  refresh = (): Promise<void> => this.#ask({ do: "refresh" });
  revoke = (): Promise<void> => this.#ask({ do: "revoke" });

  async [Symbol.asyncDispose](): Promise<void> {
    this.#scratch[Symbol.dispose]();
  }
}

export const python: Sdk = {
  title: "Python SDK",
  revision: MODERN,
  async connect(endpoint, clientName, browse) {
    const connection = new Python(endpoint, clientName, browse);
    // The first answer comes once it has connected.
    await connection.revision();
    return connection;
  },
};
