import { isErrorResult } from "../../gateway/results.ts";
import type { Json } from "../../wire/json.ts";

const DURATION = "mcp_server_operation_duration_seconds";
/** The bounds that OpenTelemetry advises for MCP. */
const BOUNDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, Number.POSITIVE_INFINITY];
const METHODS = new Set(
  [
    "initialize ping server/discover logging/setLevel completion/complete subscriptions/listen",
    "tools/list tools/call prompts/list prompts/get tasks/get tasks/result tasks/list tasks/update tasks/cancel",
    "resources/list resources/templates/list resources/read resources/subscribe resources/unsubscribe",
  ].flatMap((line) => line.split(" ")),
);
const RESERVED_CODE = /^-32(0\d\d|60\d|700)$/;

/** Totals for Prometheus. Every user may read them, so no label holds a name or anything else that a user chose. */
export class Metrics {
  private readonly durations = new Map<string, { counts: number[]; sum: number }>();
  private readonly refusals = new Map<number, number>();

  answered(method: string | undefined, reply: Json, ms: number): void {
    const error = errorTypeOf(reply);
    const labels = `mcp_method_name="${method && METHODS.has(method) ? method : "_OTHER"}"${error ? `,error_type="${error}"` : ""}`;
    const series = this.durations.get(labels) ?? { counts: BOUNDS.map(() => 0), sum: 0 };
    this.durations.set(labels, series);
    const bucket = BOUNDS.findIndex((bound) => ms / 1000 <= bound);
    series.counts[bucket] = (series.counts[bucket] ?? 0) + 1;
    series.sum += ms / 1000;
  }

  refused(status: number): void {
    this.refusals.set(status, (this.refusals.get(status) ?? 0) + 1);
  }

  render(gauges: Record<string, number>): string {
    const lines = [`# TYPE ${DURATION} histogram`];
    for (const [labels, { counts, sum }] of this.durations) {
      let total = 0;
      for (const [at, bound] of BOUNDS.entries()) {
        total += counts[at] ?? 0;
        lines.push(`${DURATION}_bucket{${labels},le="${Number.isFinite(bound) ? bound : "+Inf"}"} ${total}`);
      }
      lines.push(`${DURATION}_sum{${labels}} ${sum}`, `${DURATION}_count{${labels}} ${total}`);
    }
    lines.push("# TYPE mcp_facade_refused_total counter");
    for (const [status, count] of this.refusals)
      lines.push(`mcp_facade_refused_total{http_response_status_code="${status}"} ${count}`);
    for (const [name, value] of Object.entries(gauges)) lines.push(`# TYPE ${name} gauge`, `${name} ${value}`);
    return `${lines.join("\n")}\n`;
  }
}

function errorTypeOf(reply: Json): string | undefined {
  const result = reply.get("result");
  if (result) return isErrorResult(result) ? "tool_error" : undefined;
  const code = reply.get("error")?.get("code")?.text;
  return code && (RESERVED_CODE.test(code) ? code : "_OTHER");
}
