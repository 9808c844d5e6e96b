import assert from "node:assert/strict";

const PROGRAMS = {
  TRIALS_PYTHON: "a Python that has the package mcp",
  TRIALS_NODE_24: "Node 24 or later",
};

/** The path of a program that `scripts/test` installs, and names in a variable. */
export function installed(variable: keyof typeof PROGRAMS): string {
  const path = process.env[variable];
  assert.ok(path, `Run \`scripts/test node\`, or set ${variable} to the path of ${PROGRAMS[variable]}.`);
  return path;
}
