import { keepInHost, type Plan } from "../../../import/plan.ts";
import { askYesNo, note } from "../../terminal/output.ts";

/**
 * Leaves the servers whose switches could not be read in their host, unless the user says that none is off. Without
 * `asks`, they all stay.
 */
export async function keepUnseen(plan: Plan, asks: boolean): Promise<void> {
  for (const each of plan.hosts.filter(({ unseen, moves }) => unseen && moves.length > 0)) {
    const { id, title } = each.host;
    const names = each.moves.map(({ node }) => node.key);
    const isOn = (servers: string[]): Promise<boolean> =>
      askYesNo(`In ${title}, is everything switched on for ${servers.join(", ")}, with no tool off or blocked?`);
    if (asks)
      note(`${title}'s switches cannot be read: ${each.unseen}. What is off there would be on behind the gateway.`);
    const confirmed = asks && (await isOn(names)) ? names : [];
    if (asks && confirmed.length === 0 && names.length > 1)
      for (const name of names) if (await isOn([name])) confirmed.push(name);
    const reason = asks
      ? `it or one of its tools may be switched off in ${title}`
      : `${title}'s switches cannot be read: ${each.unseen}. If nothing is off there, answer at a terminal or add --assume-on ${id}`;
    keepInHost([each], ({ node }) => (confirmed.includes(node.key) ? undefined : reason));
  }
}
