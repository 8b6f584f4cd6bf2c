// The made-up records of a company with 150 services. They are the same in every run.
import { createHash } from "node:crypto";

export interface Entity {
  name: string;
  entityType: string;
  observations: string[];
}

export interface Incident {
  id: string;
  service: string;
  state: string;
  [field: string]: unknown;
}

const AREAS =
  "billing search checkout catalog identity shipping pricing reviews media mail ledger fraud stock support maps";
const ROLES = "api worker gateway scheduler indexer exporter cache importer admin events";
const SYMPTOMS = ["Raised error rate", "Slow responses", "Queue backlog", "Failed deployment", "Expired certificate"];
const PATHS = ["/v1/orders", "/v1/cart/items", "/v1/search", "/v1/users/me", "/v1/prices"];

export const services: Entity[] = AREAS.split(" ").flatMap((area) =>
  ROLES.split(" ").map((role) => {
    const name = `${area}-${role}`;
    const observations = [
      `owner: team ${area}`,
      `runtime: ${pick(`runtime ${name}`, ["Node 20", "Go 1.22", "Python 3.12", "Java 21"])}`,
      `tier ${1 + draw(`tier ${name}`, 3)}, runs in ${pick(`region ${name}`, ["eu-west", "us-east"])}`,
      ...(draw(`cover ${name}`, 20) === 0 ? [] : [`on-call: ${area}-rota-${1 + draw(`rota ${name}`, 3)}`]),
    ];
    return { name, entityType: "service", observations };
  }),
);

/** A year's incidents, of which a few are still open. */
export const incidents: Incident[] = Array.from({ length: 200 }, (_, n) => {
  const service = pick(`service ${n}`, services).name;
  return {
    id: `INC-${1000 + n}`,
    service,
    state: draw(`state ${n}`, 30) === 0 ? "open" : "resolved",
    severity: 1 + draw(`severity ${n}`, 4),
    title: `${pick(`symptom ${n}`, SYMPTOMS)} in ${service}`,
    opened: new Date(Date.UTC(2026, 0, 1) + n * 43 * 3_600_000 + draw(`time ${n}`, 3600) * 1000).toISOString(),
  };
});

/** A few minutes of one service's requests, one of which failed. */
export const logLines: string[] = Array.from({ length: 2000 }, (_, n) => {
  const time = new Date(Date.UTC(2026, 2, 14, 9) + n * 200 + draw(`clock ${n}`, 200)).toISOString();
  if (n === 1370) return `${time} ERROR POST /v1/orders 500 deadlock detected on table order_lines`;
  return `${time} INFO GET ${pick(`path ${n}`, PATHS)} 200 ${3 + draw(`took ${n}`, 180)}ms`;
});

function pick<Item>(seed: string, items: Item[]): Item {
  return items[draw(seed, items.length)] as Item;
}

function draw(seed: string, below: number): number {
  return createHash("sha256").update(seed).digest().readUInt32BE() % below;
}
