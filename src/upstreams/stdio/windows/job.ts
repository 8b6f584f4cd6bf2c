// Windows has no process groups. A job is its way to end a process with all that it starts, and the system ends the job
// too if the gateway is killed. Node's own job lets grandchildren go, so this one is made through Koffi.
import { createRequire } from "node:module";
import { join } from "node:path";
import { packageRoot, runningBuild } from "../../../config/paths.ts";

type Native = (...args: (number | Buffer | null)[]) => number;
type Koffi = { load(library: string): { func(declaration: string): Native } };
type System = ReturnType<typeof declare>;

/** The rights to end a process, to put it in a job and to read its times. */
const ACCESS: number = 0x1 | 0x100 | 0x1000;
/** The job ends with its last handle, and a process may leave it by asking to, as `setsid` does elsewhere. */
const LIMITS: number = 0x2000 | 0x800;
const EXTENDED_LIMITS = 9;
const ALL_PROCESSES = 5;
const BUFFER_TOO_SMALL = 0xc0000004;

/** Undefined without the optional package. */
const system: System | undefined = load();

/** Puts a child that has just started in a job. Returns the function that ends the job, unless none can be made. */
export function guardTree(pid: number): (() => void) | undefined {
  const root = system && enclose(system, pid);
  if (!system || !root) return undefined;
  const jobs = new Map([[pid, root.job]]);
  // Node cannot start a process paused, so on a busy machine it may have had children before it was in the job.
  for (let known = 0; known < jobs.size; ) {
    known = jobs.size;
    for (const { id, parent, startedAt } of listProcesses(system)) {
      // An older process was the child of another that had the same id.
      if (jobs.has(parent) && !jobs.has(id) && startedAt >= root.startedAt) jobs.set(id, enclose(system, id)?.job ?? 0);
    }
  }
  return () => {
    for (const job of jobs.values()) {
      if (!job) continue;
      // Closing the job would end them too, but with the exit code of a success.
      system.terminateJob(job, 1);
      system.close(job);
    }
    jobs.clear();
  };
}

function enclose(system: System, pid: number): { job: number; startedAt: bigint } | undefined {
  const handle = system.openProcess(ACCESS, 0, pid);
  if (!handle) return undefined;
  const job = system.createJob(null, null);
  const [limits, start, unused] = [Buffer.alloc(144), Buffer.alloc(8), Buffer.alloc(8)];
  limits.writeUInt32LE(LIMITS, 16);
  const isEnclosed =
    job &&
    system.processTimes(handle, start, unused, unused, unused) &&
    system.setLimits(job, EXTENDED_LIMITS, limits, limits.length) &&
    system.assign(job, handle);
  system.close(handle);
  if (job && !isEnclosed) system.close(job);
  return isEnclosed ? { job, startedAt: start.readBigUInt64LE() } : undefined;
}

/** Reads a chain of SYSTEM_PROCESS_INFORMATION, in its 64-bit layout. */
function listProcesses(system: System, size = 2 ** 20): { id: number; parent: number; startedAt: bigint }[] {
  const table = Buffer.allocUnsafeSlow(size);
  const status = system.query(ALL_PROCESSES, table, size, null);
  if (status === BUFFER_TOO_SMALL) return listProcesses(system, 4 * size);
  const processes = [];
  for (let at = 0, isLast = status !== 0; !isLast; at += table.readUInt32LE(at)) {
    const startedAt = table.readBigUInt64LE(at + 32);
    processes.push({ id: table.readUInt32LE(at + 80), parent: table.readUInt32LE(at + 88), startedAt });
    isLast = table.readUInt32LE(at) === 0;
  }
  return processes;
}

function load(): System | undefined {
  try {
    const { arch } = process;
    const requireInPackage = createRequire(join(packageRoot(), "package.json"));
    const file = requireInPackage.resolve(`@koromix/koffi-win32-${arch}/win32_${arch}/koffi.node`);
    return declare(requireInPackage(runningBuild?.library(file) ?? file));
  } catch {
    return undefined;
  }
}

function declare(koffi: Koffi) {
  const [kernel, ntdll] = [koffi.load("kernel32.dll"), koffi.load("ntdll.dll")];
  return {
    openProcess: kernel.func("intptr_t OpenProcess(uint32_t, int, uint32_t)"),
    processTimes: kernel.func("int GetProcessTimes(intptr_t, void *, void *, void *, void *)"),
    createJob: kernel.func("intptr_t CreateJobObjectW(void *, void *)"),
    setLimits: kernel.func("int SetInformationJobObject(intptr_t, int, void *, uint32_t)"),
    assign: kernel.func("int AssignProcessToJobObject(intptr_t, intptr_t)"),
    terminateJob: kernel.func("int TerminateJobObject(intptr_t, uint32_t)"),
    close: kernel.func("int CloseHandle(intptr_t)"),
    query: ntdll.func("uint32_t NtQuerySystemInformation(int, void *, uint32_t, void *)"),
  };
}
