import type { Instance } from "../../pool/instance.ts";
import type { Launch } from "../../upstreams/launch.ts";
import { OverLimitError } from "../../upstreams/upstream.ts";

/** Counts each user's processes: their servers, and the Python kernels and language servers of their toolbox. */
export class ProcessLimit {
  private readonly residents = new Set<{ user: string }>();

  constructor(
    private readonly instances: () => Iterable<Instance>,
    private readonly limit: () => number,
  ) {}

  /** The user of each process. A server that everyone shares has none. */
  get users(): (string | undefined)[] {
    const servers = [...this.instances()].filter(
      ({ launch, link }) => isProcess(launch) && (link.running || link.starting),
    );
    return [...servers.map(({ launch }) => launch.origin), ...this.residents].map(({ user }) => user);
  }

  admitServer(launch: Launch): void {
    if (launch.origin.user !== undefined && isProcess(launch)) this.admit(launch.origin.user);
  }

  /** Counts a process of the toolbox until the returned function is called. */
  admitResident(user: string): () => void {
    this.admit(user);
    const resident = { user };
    this.residents.add(resident);
    return () => void this.residents.delete(resident);
  }

  private admit(user: string): void {
    const limit = this.limit();
    if (this.users.filter((each) => each === user).length < limit) return;
    throw new OverLimitError(`your limit of ${limit} ($serve.limits.processes) is reached, so no process was started`);
  }
}

function isProcess({ upstream }: Launch): boolean {
  return "command" in upstream || "module" in upstream;
}
