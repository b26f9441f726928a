"""`make install` and `make package` in a clone, and what they leave once the clone is gone."""

import os
import re
import shutil
import subprocess
import tarfile
from types import SimpleNamespace

import pytest
from harness import ROOT, run

VERSION = (ROOT / "VERSION").read_text().strip()
BUSY = ["/usr/bin/python3", "-c", "sum(range(10_000_000))"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    clone = folder / "clone"
    run("git", "-c", "safe.directory=*", "clone", "--quiet", f"file://{ROOT}", clone)
    # Optimised builds are tested elsewhere, and take several times as long.
    quick = ["CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=None", "TARGET_CFLAGS=-O0", "TARGET_SIZE_LIMIT=9999999", "BOARDS=armhf"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    subprocess.run(
        ["make", "package", "install", f"PREFIX={folder}/prefix", *quick], cwd=clone, env=environment, check=True
    )
    shutil.move(clone / "build/packages", folder / "packages")
    shutil.rmtree(clone)
    (deb,) = (folder / "packages").glob("*.deb")

    # dpkg installs into a root of its own, whose database says that this machine's packages are there.
    database = folder / "root/var/lib/dpkg"
    (database / "info").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)
    shutil.copy("/var/lib/dpkg/info/format", database / "info")
    sbin = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    run(
        "dpkg",
        f"--root={folder}/root",
        "--force-not-root",
        "--force-script-chrootless",
        "--no-triggers",
        "--install",
        deb,
        env=sbin,
    )
    return SimpleNamespace(folder=folder, deb=deb, prefix=folder / "prefix", debian=folder / "root/usr")


def record_and_report(program, folder):
    recorded = run(
        program, "record", "-o", "perf.data", "-N", "--call-graph", "unwind", "--", *BUSY, cwd=folder, status=None
    )
    if "perf_event_paranoid" in recorded.err and recorded.returncode:
        pytest.skip(recorded.err)
    assert recorded.returncode == 0, recorded.err
    assert "Py_BytesMain" in run(program, "report", "--stdio", "-i", "perf.data", cwd=folder).out


@pytest.mark.parametrize("place", ["prefix", "debian"])
def test_the_installed_program_records_reports_and_exports(made, place, tmp_path):
    program = getattr(made, place) / "bin/afar"
    record_and_report(program, tmp_path)
    run(program, "export", "-i", "perf.data", "-o", "page.html", cwd=tmp_path)
    assert "importmap" in (tmp_path / "page.html").read_text()
    (tmp_path / "count.py").write_text("def trace_end():\n    print('ended')\n")
    assert run(program, "script", "-i", "perf.data", "-s", "count.py", cwd=tmp_path).out == "ended\n"


def test_a_link_named_perf_behaves_the_same(made, tmp_path):
    (tmp_path / "perf").symlink_to(made.prefix / "bin/afar")
    record_and_report(tmp_path / "perf", tmp_path)
    assert "a command of perf that afar does not have" in run(tmp_path / "perf", "c2c", status=1).err


def test_the_deb_depends_on_linked_and_loaded_libraries(made):
    depends = run("dpkg-deb", "--field", made.deb, "Depends").out
    sonames = set(re.findall(rb"\b(lib[a-z]+)\.so\.(\d+)\0", (made.debian / "bin/afar").read_bytes()))
    packages = {name.decode() + major.decode() for name, major in sonames} - {"libm6", "libz1"}
    assert "zlib1g" in depends
    assert {"libzstd1", "libncursesw6"} <= packages <= set(re.findall(r"lib\w+?\d+", depends))


def test_the_python_package_of_the_deb_finds_its_library(made):
    (library,) = made.debian.rglob("libafar.so.0")
    places = {"PYTHONPATH": f"{made.debian}/lib/python3/dist-packages", "LD_LIBRARY_PATH": str(library.parent)}
    program = "import afar, sys; print(sum(1 for _ in afar.open(sys.argv[1]).samples()))"
    data = ROOT / "examples/mandelbrot-armhf.data"
    lines = run(made.debian / "bin/afar", "script", "-G", "-F", "tid", "-i", data).out.splitlines()
    assert int(run("/usr/bin/python3", "-B", "-c", program, data, env=places).out) == len(lines)


def test_the_tarball_holds_a_static_program_for_the_board(made, tmp_path):
    name = f"afar-{VERSION}-arm-linux-gnueabihf"
    with tarfile.open(made.folder / f"packages/{name}.tar.gz") as tar:
        assert tar.getnames() == [f"{name}/afar", f"{name}/board.md"]
        (tmp_path / "afar").write_bytes(tar.extractfile(f"{name}/afar").read())
    assert re.search("ARM.*statically linked", run("file", tmp_path / "afar").out)


@pytest.mark.parametrize("place", ["prefix", "debian"])
def test_the_installed_program_finds_the_installed_board_build(made, place, tmp_path):
    """This machine says that it is an ARM board, on which that build then cannot start."""
    (tmp_path / "uname").write_text("#!/bin/sh\necho armv7l\n")
    (tmp_path / "chmod").write_text("#!/bin/sh\n")
    for stand_in in tmp_path.iterdir():
        stand_in.chmod(0o755)
    top, path = getattr(made, place), {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    build = top / "lib/afar/arm-linux-gnueabihf/afar"
    assert f"{build} did not start there" in run(top / "bin/afar", "list", "--via", "sh -c", env=path, status=1).err
    assert re.search("ARM.*statically linked", run("file", build).out)


def test_each_command_has_a_page_with_each_of_its_options(made):
    program = made.prefix / "bin/afar"
    for command in run(program, "--list-cmds").out.split():
        page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", made.prefix / f"share/man/man1/afar-{command}.1")
        assert page.err == ""
        flags = re.findall(r"^ +(?:-., )?(--[\w-]+)", run(program, "help", command).out, re.MULTILINE)
        assert set(flags) <= set(re.findall(r"--[\w-]+", page.out)), command


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("afar rep", ["report"]),
        ("afar --no-pager sched timeh", ["timehist"]),
        ("afar sched timehist --to", ["--tod"]),
        ("afar report --symfs sha", ["share"]),
        ("afar record -o report --call", ["--call-graph"]),
        ("afar record -- ls --call", []),
    ],
)
def test_bash_completes(made, typed, offered):
    script = 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _afar; echo "${COMPREPLY[@]}"'
    completion = made.prefix / "share/bash-completion/completions/afar"
    assert run("bash", "-c", script, completion, *typed.split(), cwd=made.prefix).out.split() == offered


@pytest.mark.parametrize(("typed", "offered"), [("afar sched timeh", "timehist"), ("afar report --kall", "--kallsyms")])
def test_zsh_completes(made, tmp_path, typed, offered):
    script = """
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell "fpath+=($1); autoload compinit; compinit -uD; bindkey -e; print READY\\$((1))x"
        zpty -r shell seen '*READY1x*'
        zpty -w shell "$2"$'\\t\\C-aprint -r -- DONE$((1)) \\C-e END$((2))'
        zpty -r shell seen '*DONE1*END2*'
        print -r -- ${seen##*DONE1}
    """
    functions = made.prefix / "share/zsh/site-functions"
    done = run("zsh", "-fc", script, "zsh", functions, typed, cwd=tmp_path, env={"TERM": "dumb"}, timeout=60)
    assert offered in done.out
