/** A mistake in the config or in what it refers to. The message is for the user and holds no secret. */
export class ConfigError extends Error {
  override name = "ConfigError";
}
