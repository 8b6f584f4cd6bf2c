import { type JsonNode, member, plainValue } from "./jsonc.ts";
import { restrict } from "./profiles.ts";
import { ruleFields } from "./schema.ts";
import type { Config, Profile, Rules } from "./types.ts";

/**
 * The last good config with the rules of a newer file, which has a mistake at its top level. The mistake must not
 * keep a rule that was saved with it from holding.
 */
export function withReadableRules(config: Config, root: JsonNode): Config {
  const nodes = root.children.flatMap((node) =>
    /^(mcpServers|servers)$/.test(node.key) ? [node, ...node.children] : node,
  );
  const named = (key: string): JsonNode[] => nodes.filter((node) => node.key.toLowerCase() === key.toLowerCase());
  const rulesFor = (name: string): Rules[] => [root, ...named("$defaults"), ...named(name)].map(readableRules);
  const isOn = (name: string): boolean => named(name).some((node) => member(node, "disabled")?.text !== "true");
  const profiles = [...(config.profiles ?? [])].map(([name, profile]): [string, Profile] => {
    const more = named("$profiles").flatMap((node) => member(node, name) ?? []);
    return [name, { ...profile, rules: [...profile.rules, ...more.map(readableRules)] }];
  });
  return {
    ...config,
    servers: config.servers
      .filter(({ name }) => isOn(name))
      .map((server) => rulesFor(server.name).reduce(restrict, server)),
    disabled: [...config.disabled, ...config.servers.flatMap(({ name }) => (isOn(name) ? [] : name))],
    facade: rulesFor("facade").reduce(restrict, config.facade),
    profiles: new Map(profiles),
  };
}

function readableRules(node: JsonNode): Rules {
  return Object.fromEntries(
    Object.entries(ruleFields).flatMap(([key, schema]) => {
      const value = member(node, key);
      return value && schema.safeParse(plainValue(value)).success ? [[key, plainValue(value)]] : [];
    }),
  );
}
