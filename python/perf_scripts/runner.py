"""Calls the handlers of a perf script with what `afar script -s` sends; see src/views/python/perf_script.h."""

from __future__ import annotations

import contextlib
import inspect
import os
import pickle
import signal
import sys
import traceback
import types
from collections.abc import Iterator
from typing import Any, BinaryIO, Callable

import Core
from perf_trace_context import perf_script_context as context

LENGTH_SIZE = 8
LEADING_FIELDS = ("common_cpu", "common_s", "common_ns", "common_pid", "common_comm", "common_callchain")
# Scripts add to sys.path from this variable, and may import more of perf's modules from there.
PERF_FOLDERS = ("/usr/lib/perf-core", "/usr/libexec/perf-core")

Handler = Callable[..., object]


def messages(link: BinaryIO) -> Iterator[Any]:
    while length := int.from_bytes(link.read(LENGTH_SIZE), "little"):
        yield pickle.loads(link.read(length), encoding="utf-8", errors="surrogateescape")


def load_script(path: str) -> dict[str, Any]:
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    script.__file__ = path
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True)
    exec(code, vars(script))
    if getattr(script, "perf_db_export_mode", False):
        sys.exit(f"afar: {path}: afar lacks perf_db_export_mode; afar.open().columns() gives tables")
    if any(name.startswith("stat__") for name in vars(script)):
        sys.exit(f"afar: {path}: afar lacks the stat__ handlers, for recordings of counts")
    return vars(script)


def argument_count(handler: Handler) -> int:
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return sum(one.kind in positional for one in inspect.signature(handler).parameters.values())


def tracepoint_caller(script: dict[str, Any], name: str, fields: list[str]) -> Handler | None:
    """A handler that has room for one more argument also gets the sample's dictionary."""
    own = [field for field in fields if not field.startswith("common_")]
    is_unhandled = not callable(script.get(name))
    handler: Any = script.get("trace_unhandled" if is_unhandled else name)
    if handler is None:
        return None
    takes_sample = argument_count(handler) == 3 + (1 if is_unhandled else len(LEADING_FIELDS) + len(own))

    def call(entries: dict[str, Any], file: str | None, line: int, *values: object) -> None:
        by_name = context.fields = dict(zip(fields, values))
        context.file, context.line = file, line
        sample = entries["sample"]
        cpu = -1 if sample["cpu"] == 0xFFFFFFFF else sample["cpu"]
        arguments = [cpu, *divmod(sample["time"], 10**9), by_name.get("common_pid", sample["tid"])]
        arguments += entries["comm"], entries["callchain"], *map(by_name.get, own)
        if is_unhandled:
            arguments = [dict(zip((*LEADING_FIELDS, *own), arguments))]
        if takes_sample:
            arguments.append(entries)
        handler(name, context, *arguments)

    return call


def sample_caller(handler: Handler) -> Handler:
    def call(entries: dict[str, Any], file: str | None, line: int) -> None:
        context.file, context.line, context.fields = file, line, {}
        handler(entries)

    return call


def define_value_names(event: str, value_names: list[tuple[str, str | None, int, str]]) -> None:
    for field, separator, value, name in value_names:
        if separator is None:
            Core.define_symbolic_value(event, field, value, name)
        else:
            Core.define_flag_field(event, field, separator)
            Core.define_flag_value(event, field, value, name)


def run(link: BinaryIO, path: str) -> None:
    incoming = messages(link)
    tracepoints = next(incoming)
    script = load_script(path)
    for name, (_, value_names) in tracepoints.items():
        define_value_names(name, value_names)
    if "trace_begin" in script:
        script["trace_begin"]()

    callers = {name: tracepoint_caller(script, name, fields) for name, (fields, _) in tracepoints.items()}
    callers.update({name: script.get(name) for name in ("context_switch", "throttle", "unthrottle")})
    callers["process_event"] = sample_caller(script["process_event"]) if "process_event" in script else None
    with contextlib.suppress(KeyboardInterrupt):
        for calls in incoming:
            for name, *arguments in calls:
                if caller := callers.get(name):
                    caller(*arguments)
    link.close()
    if "trace_end" in script:
        script["trace_end"]()


def main(link: BinaryIO, arguments: list[str]) -> None:
    os.set_inheritable(link.fileno(), False)
    os.environ.setdefault("PERF_EXEC_PATH", max(PERF_FOLDERS, key=os.path.isdir))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="surrogateescape")
    sys.argv = arguments
    sys.path.insert(0, os.path.dirname(os.path.realpath(arguments[0])))
    try:
        run(link, arguments[0])
    except Exception as error:
        # The traceback starts in the script, unless the fault is in how a handler is declared.
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        sys.exit(1)
