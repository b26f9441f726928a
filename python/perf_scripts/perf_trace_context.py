"""What a perf script can ask about the sample that it is handling."""

from __future__ import annotations

import linecache
from typing import NoReturn

__all__ = [
    "common_flags",
    "common_lock_depth",
    "common_pc",
    "perf_config_get",
    "perf_sample_insn",
    "perf_sample_srccode",
    "perf_sample_srcline",
    "perf_script_context",
    "perf_set_itrace_options",
]


class Context:
    """The runner fills it in before each call of a handler."""

    def __init__(self) -> None:
        self.file: str | None = None
        self.line = 0
        self.fields: dict[str, object] = {}


perf_script_context = Context()


def common_pc(context: Context) -> object:
    return context.fields.get("common_preempt_count", 0)


def common_flags(context: Context) -> object:
    return context.fields.get("common_flags", 0)


def common_lock_depth(context: Context) -> object:
    return context.fields.get("common_lock_depth", 0)


def perf_sample_srcline(context: Context) -> tuple[str | None, int]:
    return context.file, context.line


def perf_sample_srccode(context: Context) -> tuple[str | None, int, str | None]:
    code = linecache.getline(context.file, context.line) if context.file else ""
    return context.file, context.line, code.rstrip("\n") if code else None


def perf_sample_insn(context: Context) -> NoReturn:
    raise NotImplementedError("afar lacks perf_sample_insn()")


def perf_set_itrace_options(context: Context, options: str) -> NoReturn:
    raise NotImplementedError("afar does not decode hardware traces")


def perf_config_get(name: str) -> NoReturn:
    raise NotImplementedError("afar lacks perf_config_get()")
