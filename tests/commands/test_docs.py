"""Runs the examples of the manual. Those of a page share a folder, and follow each other."""

import re
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from embedding import EXAMPLE, KALLSYMS, SYSROOT, build_setting
from harness import BUILD, ROOT, Afar, run
from recording import CLOCK, need_events
from tmux import Tmux

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = ROOT / "tests/programs"

pytestmark = pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="the plain build checks this")

# The board is a folder, and its processor is this machine's. As with ssh, its output is a pipe.
STAND_INS = {
    "ssh": 'while [[ $1 = -* ]]; do shift; done; shift; cd "$BOARD" && setsid -w sh -c "$*" | cat',
    "scp": 'words=("${@/#board:/$BOARD/}"); mkdir -p "${words[-1]}"; cp "${words[@]}"',
    "arm-linux-gnueabihf-gcc": 'gcc "$@"',
    "arm-linux-gnueabihf-strip": 'strip "$@"',
    "make": """
        top=.; [ "$1" != -C ] || { top=$2; shift 2; }
        grep -qs "^${1:-all}:" "$SOURCE"/Makefile "$SOURCE"/mk/*.mk
        [[ $* =~ CROSS=([^ ]*)- ]] || exit 0
        install -D "$(command -v afar)" "$top/build/${BASH_REMATCH[1]}/afar"
    """,
    "cargo": '"$PERF" record -F 997 --call-graph dwarf,16384 -g -o perf.data ./app && "$PERF" script --force',
    "pip": 'test -e "$SOURCE/pyproject.toml"',  # tests/packages installs it
    "sleep": "/bin/sleep 0.2",
    "logger": '"$BOARD/../app"',
    "board-build": 'exec afar "$@"',
}

# Where an example cannot run as it is written.
REWRITES = [
    (r"^(desk\$|board#) +", ""),
    # Whole machines and kernels are for the guests.
    (r"(record -a .*?)( *#.*until Ctrl-C)", r"\1 ./app\2"),
    (r"\brecord -a\b", "record"),
    (r"\b(sched|timechart) record\b", r"\1 record --no-all-cpus"),
    (r"'icmp_rcv skb->len' >>\S+", "'receive packet->length'"),
    (r"-p 1234", "-p $$"),
    (
        r"^(afar agent [^#\n]*)",
        r"bash -c 'while ((SECONDS < 60)); do :; done' & \1 -p $! -F 999 --every 1s --batches 1; kill $! ",
    ),
    (r"https?://[\w.-]+(:\d+)?/profiles|/srv/profiles", "profiles"),
    (
        r"^(afar .*--host .*)-p gateway([^#\n]*)",
        r"bash -c 'while ((SECONDS < 60)); do :; done' & \1-p $!\2; kill $! ",
    ),
    (r" /usr/bin/shop\b", " $PWD/shop"),
    (r"--symfs sysroot -x", "--symfs / -x"),
    (r"(--apply .*)", r"\1; afar probe -d 'probe_shop:*'"),
    (r"--time (14:03:07,14:03:08|10%-20%)", "--time 0%-90%"),
    (r"-i board.data --symfs sysroot -k vmlinux", "-i board.data --symfs sysroot"),
    (r"^scripts/install-packages", "test -x $SOURCE/scripts/install-packages #"),
    (r"^build/tests/", f"{BUILD}/tests/"),
    (r"/events/\*/\*/format", "/events/sched/*/format"),
    (r"FILE.py \[ARGUMENT...\]", "count.py"),
]

# What a page's examples ask of the kernel, beyond sampling one's own programs.
NEEDS = {page: ("-e", "sched:sched_switch") for page in ("recording.md", "time.md", "probes.md", "tracepoints.md")}
NEEDS["trace.md"] = ("-e", "raw_syscalls:sys_enter")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def pages_with(*languages):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, *languages)], ids=lambda page: page.name)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The files that the examples take for granted."""
    need_events(*CLOCK)
    top = tmp_path_factory.mktemp("manual")
    for folder in ("bin", "board", "build", "SDK", "path/to/rootfs", "app-home/app/build", "app-home/.local/bin"):
        (top / folder).mkdir(parents=True)
    (top / "app-home/sdk/sysroot").mkdir(parents=True)
    for name, text in STAND_INS.items():
        (top / "bin" / name).write_text(f"#!/bin/bash\nset -e -o pipefail\n{text}\n")
        (top / "bin" / name).chmod(0o755)
    (top / "bin/afar").symlink_to(BUILD / "afar")
    for name in ("sysroot", "sdk-1.2", "sdk-1.3"):
        (top / name).symlink_to(SYSROOT)
    (top / "examples").symlink_to(ROOT / "examples")
    shutil.copy(PROGRAMS / "shop.c", top / "logger.c")
    shutil.copy(PROGRAMS / "hot.js", top / "app.js")
    shutil.copy(EXAMPLE, top / "board.data")
    (top / "count.py").write_text("def process_event(sample):\n    print(sample['comm'])\n")

    run("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id", "-o", "shop", PROGRAMS / "shop.c", cwd=top)
    for name in ("app", "server"):
        shutil.copy(top / "shop", top / name)
    (top / "layout").write_text("SECTIONS { . = 0x1000000; .text : { _text = .; _stext = .; *(.text*) } }")
    kernel = ("-O2", "-g", "-DSALT=1", "-static", "-nostdlib", "-Wl,--build-id,-T,layout,-e,0")
    run("gcc", *kernel, "-o", "vmlinux", PROGRAMS / "probed_kernel.c", cwd=top)
    for name in ("perf", "before", "after"):
        run(BUILD / "afar", "record", "-N", *CLOCK, "--call-graph", "unwind", "-o", f"{name}.data", "./server", cwd=top)
        run(BUILD / "afar", "archive", "--all", "-i", f"{name}.data", "-o", f"{name}.tar", cwd=top)
    for part in ("library", "development"):
        run("cmake", "--install", BUILD, "--prefix", top / "prefix", "--component", part)
    return top


class Reader:
    """Someone who types what a page says."""

    def __init__(self, prepared, folder):
        self.folder = Path(shutil.copytree(prepared, folder / "desk", symlinks=True))
        libraries = next(self.folder.rglob("libafar.a")).parent
        self.environment = {
            "PATH": f"{self.folder}/bin:/usr/bin:/bin:{Path(shutil.which('node')).parent}",
            "HOME": self.folder / "app-home",
            "BOARD": self.folder / "board",
            "AFAR_BOARD_BUILD": self.folder / "bin/board-build",
            "SOURCE": ROOT,
            "PYTHONPATH": ROOT / "python",
            "LD_LIBRARY_PATH": libraries,
            "PKG_CONFIG_PATH": libraries / "pkgconfig",
        }

    def runs(self, *command):
        """Gives what it printed. afar treats pipes apart, so a file stands in for the terminal."""
        run("sh", "-c", '"$@" </dev/null >screen', "sh", *command, cwd=self.folder, env=self.environment)
        screen = (self.folder / "screen").read_bytes()
        assert b"\0" not in screen, "it would fill the terminal with binary"
        return screen.decode()

    def types(self, commands):
        for pattern, replacement in REWRITES:
            commands = re.sub(pattern, replacement, commands, flags=re.MULTILINE)
        assert not re.search(r"\b(record|stat|top)\b[^#\n]* (-a|--all-cpus|-C)\b", commands), "add it to REWRITES"
        assert not re.search(r"afar agent (?![^#\n]* -p )", commands), "add it to REWRITES"
        return self.runs("bash", "-ex", "-o", "pipefail", "-c", commands)


@pytest.fixture
def reader(prepared, tmp_path):
    return Reader(prepared, tmp_path)


def c_program(example):
    return f"#include <afar/afar.h>\n#include <stdio.h>\nint main(void)\n{{\n{example}\nreturn !!error;\n}}\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_are_marked_as_such(page):
    assert not [text for text in blocks(page, "") if re.search(r"^(\$ )?(afar|make|ssh) ", text, re.MULTILINE)]


@pages_with("sh")
def test_commands_succeed(page, reader):
    need_events(*NEEDS.get(page.name, CLOCK))
    for example in blocks(page, "c"):
        (reader.folder / "program.c").write_text(c_program(example))
    try:
        for example in blocks(page, "sh"):
            reader.types(example)
    finally:
        if page.name == "probes.md":
            run(BUILD / "afar", "probe", "-d", "probe_shop:*", status=None)
    if blocks(page, "c"):
        assert re.match(r"server: \d+ frames\n", reader.runs("./a.out"))


@pages_with("console")
def test_sessions_show_what_is_printed(page, reader):
    for session in blocks(page, "console"):
        command, shown = re.fullmatch(r"\$ ((?:.*\\\n)*.*)\n((?s:.*))", session).groups()
        if page.name == "browser.md":
            with closing(Tmux(Afar(reader.folder))) as terminal:
                terminal.start(*shlex.split(command.replace("\\\n", ""))[1:])
                terminal.shows(*(re.escape(row) for row in re.findall(r"^[+-](.*)", shown, re.MULTILINE)))
            continue
        if "examples/" not in command:  # a live run, whose figures vary
            shown = re.sub(r" : .*|\.\.\.", "", shown)
        assert set(shown.split()) <= set(reader.types(command).split())


@pages_with("python")
def test_python_examples_run(page, reader):
    prelude = "import afar\ndef work():\n    sum(range(3_000_000))\n"
    for example in blocks(page, "python"):
        reader.runs(sys.executable, "-c", prelude + example)


@pages_with("ini")
def test_settings_are_taken(page, reader):
    for example in blocks(page, "ini"):
        (reader.folder / "app-home/.perfconfig").write_text(example)
        assert re.search(r"^\w+\.[\w-]+=", reader.types("afar config"))


@pages_with("sql")
def test_queries_use_the_columns_that_are_exported(page, reader):
    """SQLite stands in for DuckDB, which reads the file by its name."""
    export = f"afar export -i {EXAMPLE} --symfs {SYSROOT} --kallsyms {KALLSYMS} --format jsonl -o -"
    database = sqlite3.connect(":memory:")
    database.create_function("list_contains", 2, lambda stack, name: f'"{name}"' in stack)
    database.execute("CREATE TABLE lines (line)")
    database.executemany("INSERT INTO lines VALUES (?)", [[line] for line in reader.types(export).splitlines()])
    keys = [key for (key,) in database.execute("SELECT DISTINCT key FROM lines, json_each(line)")]
    columns = ", ".join(f"json_extract(line, '$.{key}') AS '{key}'" for key in keys)
    database.execute(f"CREATE VIEW 'profile.jsonl' AS SELECT {columns} FROM lines")
    for query in blocks(page, "sql"):
        assert database.execute(query).fetchall()
