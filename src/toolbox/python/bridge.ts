/** Runs the first line of stdin, a quoted program, and reads no further. A `.bat` shim cannot pass on a line break. */
export const LOADER = "exec(eval(open(0,'rb',0,closefd=False).readline()))";

/**
 * The program that Python runs. Requests come on a private copy of stdin, and each reply goes to a file that the request
 * names, so stdout and stderr are the code's alone. On them, the request's random mark shows where its output ends.
 */
export const BRIDGE: string = String.raw`
import sys
# A project's own json.py or token.py must not stand in for these.
search_path = sys.path[:]
sys.path[:] = [folder for folder in search_path if folder]
import ast, json, linecache, os, signal, traceback, types
try:
    import resource
except ImportError:
    resource = None
sys.path[:] = search_path

MAX_TEXT = 32768
running = False


def main():
    requests, out, err, pid = os.fdopen(os.dup(0), "rb"), os.dup(1), os.dup(2), os.getpid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # pickle and multiprocessing look for the code's classes in __main__.
    bridge, module = sys.modules["__main__"], types.ModuleType("__main__")
    sys.modules["__main__"] = module
    signal.signal(signal.SIGINT, on_interrupt)
    for line in requests:
        request = json.loads(line)
        mark = request["mark"].encode()
        reply = execute(request["code"], request["name"], vars(module), lambda: os.write(out, mark))
        if os.getpid() != pid:
            os._exit(0)
        signal.signal(signal.SIGINT, on_interrupt)
        flush()
        reply["variables"] = [name for name in list(vars(module)) if isinstance(name, str) and name[:1] != "_"]
        reply["peakBytes"] = peak_bytes()
        with open(request["replyFile"], "w") as file:
            file.write(json.dumps(reply))
        os.write(out, mark)
        os.write(err, mark)


def on_interrupt(number, frame):
    if running:
        raise KeyboardInterrupt


def execute(code, name, scope, announce_start):
    global running
    try:
        try:
            running = True
            announce_start()
            linecache.cache[name] = (len(code), None, code.splitlines(True), name)
            tree = compile(code, name, "exec", ast.PyCF_ONLY_AST)
            last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, name, "exec"), scope)
            value = eval(compile(ast.Expression(last.value), name, "eval"), scope) if last else None
            return {} if value is None else {"value": cut(repr(value))}
        finally:
            running = False
    except BaseException as error:
        running = False
        report = traceback.TracebackException.from_exception(error)
        frames = [frame for frame in report.stack[1:] if frame.name != "on_interrupt"]
        report.stack = traceback.StackSummary.from_list(frames)
        return {"error": cut("".join(report.format()).rstrip())}


def flush():
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except Exception:
            pass  # The code closed or replaced it.


def cut(text):
    if len(text) <= MAX_TEXT:
        return text
    half = MAX_TEXT // 2
    return "%s\n[%d characters left out]\n%s" % (text[:half], len(text) - MAX_TEXT, text[-half:])


def peak_bytes():
    # On Linux, getrusage also counts the process that started this one.
    if os.path.exists("/proc/self/status"):
        with open("/proc/self/status", "rb") as status:
            return next((int(line.split()[1]) * 1024 for line in status if line.startswith(b"VmHWM")), None)
    return resource and resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


main()
`;
