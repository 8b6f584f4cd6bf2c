/** A mistake in the config or in what it refers to. The message is for the user and holds no secret. */
export class ConfigError extends Error {
  override name = "ConfigError";
}

/** What `work` returns, or nothing if it meets a mistake in a config. */
export function unlessConfigError<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}
