"""archive, and archives as the input of other commands."""

import gzip
import io
import os
import random
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import ROOT, run
from naming import need, put
from shipping import KALLSYMS, NAMED, ON_BOARD, PID, Product, names, wait_until

DETAILED = ("script", "--inline", "-F", "+srcline")


def members(path):
    return run("tar", "-tf", path).out.splitlines()


def make_tar(path, *entries, mode="w", **options):
    """An entry is a name and its content, or a name, a type and a link's target."""
    with tarfile.open(path, mode, **options) as tar:
        for name, *rest in entries:
            member = tarfile.TarInfo(name)
            if len(rest) == 1:
                member.size = len(rest[0])
                tar.addfile(member, io.BytesIO(rest[0]))
            else:
                member.type, member.linkname = rest
                tar.addfile(member)
    return path


@pytest.mark.parametrize(
    ("name", "magic"),
    [
        ("a.tar", b"perf.data"),
        ("a.tar.bz2", b"BZh"),
        ("a.tgz", b"\x1f\x8b"),
        ("a.tar.xz", b"\xfd7zXZ"),
        ("a.tar.zst", b"(\xb5/\xfd"),
    ],
)
def test_an_archive_gives_the_same_output_with_nothing_else(afar, product, tmp_path, name, magic):
    product.recording(kernel=True).write(tmp_path / "perf.data")
    paths = ("--symfs", product.install(tmp_path / "root"), "--kallsyms", put(tmp_path / "root/table", KALLSYMS))
    paths += ("--debug-dir", put(tmp_path / "root/tree/symbols", product.debug).parent)
    expected = afar(*DETAILED, "-i", "perf.data", *paths).out
    assert all(word in expected for word in ("scale", "libwork.so.src:1", "do_io"))

    afar("archive", "--all", "-o", name, *paths)
    shutil.rmtree(tmp_path / "root")
    (tmp_path / "perf.data").unlink()
    done = afar(*DETAILED, "-i", name)
    assert (done.out, done.err) == (expected, "")
    assert (tmp_path / name).read_bytes().startswith(magic)
    assert "perf.data" in members(tmp_path / name)


def test_every_reading_command_opens_an_archive(afar, tmp_path):
    examples = ROOT / "examples"
    loose = ("-i", examples / "mandelbrot-armhf.data")
    paths = ("--symfs", examples / "sysroot", "--kallsyms", examples / "kallsyms")
    afar("archive", "--all", *loose, *paths, "-o", "a.tar")
    afar("archive", "--all", "-i", "a.tar", "-o", "again.tar")
    for command in (["report", "--stdio", "--header"], DETAILED, ["annotate", "--stdio", "--no-source", "escape_time"]):
        assert afar(*command, "-i", "again.tar").out == afar(*command, *loose, *paths).out
    for command in ("evlist", "buildid-list"):
        assert afar(command, "-i", "a.tar").out == afar(command, *loose).out


@pytest.mark.parametrize("flags", [["-Wl,--build-id=none"], ["-gsplit-dwarf"]])
def test_files_that_no_build_id_finds_travel_too(afar, tmp_path, flags):
    product = Product(tmp_path / "desk", *flags, on_board="/" + "long-folder/" * 12 + "libwork.so")
    data = product.recording()
    data.mmap(PID, 0x900000, 0x1000, "//anon")
    data.sample(PID, 0x900010, chain=[0x900010])
    data.write_directory(tmp_path / "perf.data", [[], []])
    root = product.install(tmp_path / "desk/root", product.full)
    put(root / f"tmp/perf-{PID}.map", "900000 100 generated\n")
    shutil.copytree(product.tree, root / product.tree.relative_to("/"))
    expected = afar(*DETAILED, "-i", "perf.data", "--symfs", root).out
    assert all(word in expected for word in ("scale", "generated"))

    afar("archive", "--all", "--symfs", root, "-o", "a.tar")
    shutil.rmtree(tmp_path / "desk")
    done = afar(*DETAILED, "-i", "a.tar")
    assert (done.out, done.err) == (expected, "")


def test_sources_are_packed_on_request(afar, tmp_path):
    product = Product(tmp_path / "desk")
    product.recording().write(tmp_path / "perf.data")
    expected = afar("annotate", "--stdio", "-i", "perf.data", "--debug-dir", product.tree).out
    assert "return *x * 3;" in expected
    afar("archive", "--all", "--debug-dir", product.tree, "-o", "without.tar")
    assert "1 source file;" in afar("archive", "--sources", "--debug-dir", product.tree, "-o", "with.tar").err
    shutil.rmtree(tmp_path / "desk")
    assert afar("annotate", "--stdio", "-i", "with.tar").out == expected
    assert "return *x * 3;" not in afar("annotate", "--stdio", "-i", "without.tar").out


def test_the_board_s_archive_is_completed_on_the_desk(afar, product, rebuilt, tmp_path):
    product.recording().write(tmp_path / "perf.data")
    afar("archive", "--all", "--symfs", product.install(tmp_path / "board"), "-o", "a.tar")
    assert names(afar, "-i", "a.tar", "--debug-dir", product.tree) == NAMED
    # Another version at the same path on the desk is no cause for a warning.
    assert afar("script", "-i", "a.tar", "--symfs", rebuilt.install(tmp_path / "desk")).err == ""


def test_archives_of_symbols_go_to_perf_and_come_from_it(afar, product, tmp_path):
    need("perf", "bzip2")
    home = {"HOME": str(afar.home)}
    path = product.recording().write(tmp_path / "perf.data")
    afar("archive", "--debug-dir", product.tree)
    assert members(tmp_path / "perf.data.tar.bz2") == [
        f".build-id/{product.id[:2]}/{product.id[2:]}",
        f"{ON_BOARD[1:]}/{product.id}/elf",
    ]
    (afar.home / ".debug").mkdir()
    run("tar", "-xf", tmp_path / "perf.data.tar.bz2", "-C", afar.home / ".debug")
    assert run("perf", "script", "-i", path, "-F", "ip,sym", "--no-inline", env=home).out.split()[1::2] == NAMED

    (tmp_path / "perf.data.tar.bz2").unlink()
    run("perf", "archive", cwd=tmp_path, env=home)
    afar("buildid-cache", "-P", "-a", product.stripped)
    assert "holds no recording" in afar("report", "-i", "perf.data.tar.bz2", status=1).err
    afar("archive", "--unpack")
    assert names(afar, "-i", path) == NAMED


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT])
def test_perf_s_archive_of_everything_is_read_and_unpacked(afar, product, tmp_path, form):
    folder = f"{'deep/' * 15}lib.so/{product.id}"
    link = (f".build-id/{product.id[:2]}/{product.id[2:]}", tarfile.SYMTYPE, "../../lib.so/" + product.id)
    same = (f"lib.so/{product.id}/elf", tarfile.LNKTYPE, "first")
    files = [("first", product.full.read_bytes()), (f"{folder}/probes", b""), same, link]
    inner = make_tar(tmp_path / "inner", *files, mode="w:bz2", format=form).read_bytes()
    recording = product.recording().as_file()
    make_tar(tmp_path / "all", ("./run.data", recording), ("perf.symbols.tar.bz2", inner), mode="w:bz2", format=form)
    assert names(afar, "-i", "all") == NAMED

    put(tmp_path / "run.data", "precious")
    assert "run.data is there already" in afar("archive", "--unpack", "all", status=1).err
    assert (tmp_path / "run.data").read_text() == "precious"
    afar("archive", "--unpack", "all", "-f")
    assert (tmp_path / "run.data").read_bytes() == recording
    assert names(afar, "-i", "run.data") == NAMED


def test_a_file_under_another_s_build_id_stays_out_of_the_cache(afar, product, rebuilt, tmp_path):
    link = (f".build-id/{product.id[:2]}/{product.id[2:]}", tarfile.SYMTYPE, f"../../x/{product.id}")
    make_tar(tmp_path / "a.tar", link, (f"x/{product.id}/elf", rebuilt.full.read_bytes()))
    assert "left out /x" in afar("archive", "--unpack", "a.tar", status=1).err
    assert afar("buildid-cache", "-l").out == ""


@pytest.mark.parametrize(
    "entries",
    [
        [("../../escaped", b"x")],
        [("{here}/escaped", b"x")],
        [("link", tarfile.SYMTYPE, "{here}"), ("link/escaped", b"x")],
        [("link", tarfile.SYMTYPE, "../.."), ("link/escaped", b"x")],
        [("a/up", tarfile.SYMTYPE, "../a"), ("b", tarfile.SYMTYPE, "a/up/../../..")],
        [("a/b/up", tarfile.SYMTYPE, "../../a"), ("moved", tarfile.LNKTYPE, "a/b/up")],
        [("same", tarfile.SYMTYPE, "."), ("same/same/out", tarfile.SYMTYPE, "../../escaped")],
        [("hard", tarfile.LNKTYPE, "../../a.tar")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_unpacking_stays_inside_its_folder(afar, product, tmp_path, entries):
    entries = [[part.format(here=tmp_path) if isinstance(part, str) else part for part in entry] for entry in entries]
    make_tar(tmp_path / "a.tar", ("perf.data", product.recording().as_file()), *entries)
    (tmp_path / "tmp").mkdir()
    for command in (["archive", "--unpack"], ["script", "-i"]):
        assert "a.tar: " in afar(*command, "a.tar", env={"TMPDIR": str(tmp_path / "tmp")}, status=1).err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tar", "home", "tmp"]


def test_an_archive_that_expands_past_the_limit_is_refused(afar, tmp_path):
    huge = tarfile.TarInfo("perf.data")
    huge.size = 2**40
    (tmp_path / "huge.tgz").write_bytes(gzip.compress(huge.tobuf(tarfile.GNU_FORMAT)))
    assert "more than the limit of 16384 MiB" in afar("script", "-i", "huge.tgz", status=1).err
    make_tar(tmp_path / "many.tgz", *[(f"{n}", bytes(2**19)) for n in range(3)], mode="w:gz")
    afar("config", "archive.max-mib=1")
    assert "more than the limit of 1 MiB" in afar("archive", "--unpack", "many.tgz", status=1).err


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz"])
def test_a_cut_archive_is_named_as_such(afar, product, tmp_path, name):
    product.recording().write(tmp_path / "perf.data")
    afar("archive", "--all", "--debug-dir", product.tree, "-o", name)
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size // 2)
    assert "cut off" in afar("script", "-i", name, status=1).err


def test_a_failure_spares_what_is_there(afar, product, tmp_path):
    recording = product.recording().write(tmp_path / "perf.data").read_bytes()
    put(tmp_path / "old.tar", "precious")
    assert "nothing to pack" in afar("archive", "-o", "old.tar", status=1).err
    assert "is the input" in afar("archive", "--all", "-o", "./perf.data", status=1).err
    assert (tmp_path / "old.tar").read_text() == "precious"
    assert (tmp_path / "perf.data").read_bytes() == recording
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "old.tar", "perf.data"]
    assert "left out 1 mapped file" in afar("archive", "--all", "-o", "old.tar").err


def test_a_packer_that_is_killed_leaves_nothing(afar, product, tmp_path):
    product.recording(samples=500).write(tmp_path / "perf.data")
    command = ["prlimit", "--fsize=4096", "--core=0", afar.path, "archive", "--all", "-o", "a.tar"]
    assert subprocess.run(command, cwd=tmp_path, env={}, check=False).returncode == -signal.SIGXFSZ
    assert {path.name for path in tmp_path.iterdir()} - {"home"} == {"perf.data"}


def test_the_unpacked_files_go_when_the_reader_is_killed(afar, product, tmp_path):
    product.recording(samples=5000).write(tmp_path / "perf.data")
    afar("archive", "--all", "-o", "a.tar")
    (tmp_path / "tmp").mkdir()
    command = [afar.path, "script", "-i", tmp_path / "a.tar"]
    with subprocess.Popen(command, env={"TMPDIR": tmp_path / "tmp"}, stdout=subprocess.PIPE) as reader:
        reader.stdout.read(1)
        assert len(list((tmp_path / "tmp").iterdir())) == 1
        reader.kill()
    wait_until(lambda: not any((tmp_path / "tmp").iterdir()))


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_a_damaged_archive_is_refused_or_reads_the_same(afar, product, tmp_path, ending):
    data = product.recording()
    periods = random.Random(1)
    for _ in range(1000):
        data.sample(PID, 0x900000, period=periods.getrandbits(40))
    data.write(tmp_path / "perf.data")
    archive = tmp_path / f"a.tar.{ending}"
    afar("archive", "--all", "-o", archive)
    sound, expected = archive.read_bytes(), afar("script", "-i", archive).out
    for offset in range(20, len(sound), len(sound) // 40):
        archive.write_bytes(sound[:offset] + bytes([sound[offset] ^ 4]) + sound[offset + 1 :])
        done = afar("script", "-i", archive, status=None)
        assert (done.returncode, done.out) in [(1, ""), (0, expected)]
    archive.write_bytes(sound[:-2])
    assert f"{archive}: damaged or cut off" in afar("script", "-i", archive, status=1).err


def test_other_tools_streams_and_those_without_a_checksum_are_read(afar, product, tmp_path):
    need("zstd")
    plain = make_tar(tmp_path / "a.tar", ("perf.data", product.recording().as_file())).read_bytes()
    (tmp_path / "parts.tgz").write_bytes(gzip.compress(plain[:700]) + gzip.compress(plain[700:]) + bytes(100))
    run("zstd", "--no-check", tmp_path / "a.tar")
    for name in ("parts.tgz", "a.tar.zst"):
        assert names(afar, "-i", name, "--debug-dir", product.tree) == NAMED


def test_what_comes_out_of_an_archive_is_private(afar, product, tmp_path):
    product.recording().write(tmp_path / "perf.data")
    afar("archive", "--sources", "--debug-dir", product.tree, "-o", "a.tar")
    with tarfile.open(tmp_path / "a.tar") as tar:
        assert {member.mode for member in tar if member.isfile()} == {0o600}
    (tmp_path / "perf.data").chmod(0o644)
    afar("archive", "--unpack", "-f", "a.tar")
    written = [tmp_path / "perf.data", *filter(Path.is_file, afar.home.rglob("*"))]
    assert [path.stat().st_mode & 0o777 for path in written] == [0o600, 0o600]
