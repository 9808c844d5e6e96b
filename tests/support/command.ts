// What the bench and the trials share as commands.

class UsageError extends Error {}

/** Runs `main`, whose answer says whether everything passed. */
export async function runCommand(usage: string, main: () => Promise<boolean>): Promise<never> {
  if (process.argv.includes("--help") || process.argv.includes("-h")) {
    console.log(usage);
    process.exit(0);
  }
  try {
    process.exit((await main()) ? 0 : 1);
  } catch (error) {
    const isMisuse =
      error instanceof UsageError || `${(error as NodeJS.ErrnoException).code}`.startsWith("ERR_PARSE_ARGS");
    console.error(isMisuse ? `${(error as Error).message}\n\n${usage}` : error);
    process.exit(isMisuse ? 2 : 1);
  }
}

export function count(flag: string, text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text.trim()))
    throw new UsageError(`${flag} takes a whole number from 1, not "${text}".`);
  return Number(text);
}

/** The choices that a comma-separated list names. */
export function pick<T>(flag: string, list: string, choices: T[], namesOf: (choice: T) => string[]): T[] {
  const words = list.split(",").map((word) => word.trim().toLowerCase());
  const isNamed = (choice: T, word: string): boolean => word === "all" || namesOf(choice).includes(word);
  const unknown = words.find((word) => !choices.some((choice) => isNamed(choice, word)));
  if (unknown !== undefined) throw new UsageError(`${flag} has no choice "${unknown}".`);
  return choices.filter((choice) => words.some((word) => isNamed(choice, word)));
}
