"""buildid-list, buildid-cache and --debug-dir, and the cache that afar shares with perf."""

import itertools
import os
import platform
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import run
from naming import need, put
from perfdata import PerfData
from shipping import NAMED, ON_BOARD, UNNAMED, Product, names

HOST_NAME = 3


def entry(afar, product):
    return afar.home / ".debug/.build-id" / product.id[:2] / product.id[2:]


def held(afar, product):
    return {file.name: file.read_bytes() for file in entry(afar, product).iterdir()}


def test_list_gives_the_recorded_ids_and_with_hits_only_those_in_use(afar, product):
    data = product.recording()
    data.mmap(7, 0x900000, 0x1000, "/idle.so")
    data.build_id("/idle.so", b"\xab" * 20)
    data.mmap(7, 0xA00000, 0x1000, "/no-id.so")
    data.sample(7, 0xA00010)
    data.write(afar.folder / "perf.data")
    used = f"{product.id} {ON_BOARD}\n"
    assert afar("buildid-list", "-i", "perf.data").out == f"{used}{'ab' * 20} /idle.so\n"
    assert afar("buildid-list", "-H", "-i", "perf.data").out == f"{' ' * 40} /no-id.so\n{used}"
    assert used in afar("buildid-list", stdin=data.as_pipe()).out


def test_list_reads_an_elf_file_and_the_running_kernel(afar, product, tmp_path):
    assert afar("buildid-list", "-i", product.stripped).out == f"{product.id}\n"
    assert "has no build id" in afar("buildid-list", "-i", Product(tmp_path, "-Wl,--build-id=none").full, status=1).err
    need("perf")
    assert afar("buildid-list", "-k", status=None).out == run("perf", "buildid-list", "-k", status=None).out


@pytest.mark.parametrize("order", [*itertools.permutations(["stripped", "debug", "full"], 2)], ids="-".join)
def test_the_richest_file_wins_in_any_order(afar, product, order):
    for kind in order:
        afar("buildid-cache", "-a", getattr(product, kind))
    files = held(afar, product)
    if "full" in order:
        assert files["elf"] == product.full.read_bytes()
    else:
        assert files == {"elf": product.stripped.read_bytes(), "debug": product.debug.read_bytes()}
    assert names(afar, stdin=product.recording().as_pipe()) == NAMED


def test_concurrent_runs_leave_the_richest_file_and_nothing_else(afar, product):
    jobs = [("-a", product.stripped), ("-r", product.stripped), ("-a", product.debug)] * 4
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda job: afar("buildid-cache", *job), jobs))
        assert all(path.exists() for path in afar.home.rglob("*"))
        list(pool.map(lambda file: afar("buildid-cache", "-a", file), [product.stripped, product.full] * 4))
    assert held(afar, product)["elf"] == product.full.read_bytes()
    assert {path.name for path in afar.home.rglob("*") if path.is_file()} <= {"elf", "debug"}


def test_a_copy_outlives_the_overwriting_of_its_original(afar, product, rebuilt, tmp_path):
    program = put(tmp_path / "program", product.full)
    afar("buildid-cache", "-a", program)
    program.write_bytes(rebuilt.full.read_bytes())
    assert names(afar, stdin=product.recording().as_pipe()) == NAMED


def test_a_spoilt_entry_and_one_in_the_old_layout_are_mended(afar, product, rebuilt):
    afar("buildid-cache", "-a", product.full)
    folder = entry(afar, product).resolve()
    put(folder / "elf", rebuilt.full)
    assert afar("buildid-cache", "-l").out == ""
    afar("buildid-cache", "-a", product.stripped)
    assert held(afar, product) == {"elf": product.stripped.read_bytes()}

    shutil.rmtree(folder)
    put(folder, product.debug)
    afar("buildid-cache", "-a", product.stripped)
    assert held(afar, product) == {"elf": product.stripped.read_bytes(), "debug": product.debug.read_bytes()}


def test_update_remove_purge_and_missing(afar, product, rebuilt, tmp_path):
    product.recording().write(tmp_path / "perf.data")
    assert afar("buildid-cache", "-M", "perf.data").out == f"{product.id} {ON_BOARD}\n"
    for build in (product, rebuilt):
        afar("buildid-cache", "-a", put(tmp_path / "program", build.full).name)
    assert afar("buildid-cache", "-M", "perf.data").out == ""
    assert afar("buildid-cache", "-l").out.splitlines() == sorted(
        f"{b.id} {tmp_path}/program" for b in (product, rebuilt)
    )

    afar("buildid-cache", "-u", product.stripped)
    assert held(afar, product)["elf"] == product.stripped.read_bytes()
    afar("buildid-cache", "-r", product.id)
    assert afar("buildid-cache", "-l").out == f"{rebuilt.id} {tmp_path}/program\n"
    (tmp_path / "program").unlink()
    afar("buildid-cache", "-p", "program")
    assert list((afar.home / ".debug").iterdir()) == []

    afar("buildid-cache", "-a", f"{product.full},{rebuilt.full}")
    assert len(afar("buildid-cache", "-l").out.splitlines()) == 2
    afar("buildid-cache", "-P")
    assert list((afar.home / ".debug").iterdir()) == []


def test_a_bad_file_is_named_and_the_others_are_added(afar, product):
    done = afar("buildid-cache", "-a", f"absent,{product.source},{product.full}", status=1)
    assert "absent: No such file" in done.err
    assert str(product.source) in done.err
    assert entry(afar, product).exists()


def test_the_cache_is_shared_with_perf_in_both_directions(afar, product, rebuilt):
    need("perf")
    home = {"HOME": str(afar.home)}
    afar("buildid-cache", "-a", f"{product.stripped},{product.debug}")
    run("perf", "buildid-cache", "-a", rebuilt.full, env=home)
    assert run("perf", "buildid-cache", "-l", env=home).out == afar("buildid-cache", "-l").out
    for build in (product, rebuilt):
        path = build.recording().write(afar.folder / "perf.data")
        assert names(afar, "-i", path) == NAMED
        assert run("perf", "script", "-i", path, "-F", "ip,sym", "--no-inline", env=home).out.split()[1::2] == NAMED
    run("perf", "buildid-cache", "-r", product.stripped, env=home)
    afar("buildid-cache", "-r", rebuilt.full)
    assert afar("buildid-cache", "-l").out == ""


def test_debug_dirs_find_files_whatever_they_are_called(afar, product, rebuilt, tmp_path):
    product.recording().write(tmp_path / "perf.data")
    put(tmp_path / "one/a/b/image.bin", product.stripped)
    put(tmp_path / "two/.hidden/symbols", product.debug)
    put(tmp_path / "two/libwork.so", rebuilt.full)
    os.mkfifo(tmp_path / "two/pipe")
    (tmp_path / "two/loop").symlink_to(".")
    assert names(afar, "-i", "perf.data", "--debug-dir", "one") == UNNAMED
    assert names(afar, "-i", "perf.data", "--debug-dir", "one", "--debug-dir", "two/") == NAMED
    assert "--debug-dir three: No such file" in afar("script", "-i", "perf.data", "--debug-dir", "three", status=1).err


def test_a_rebuilt_file_in_a_debug_dir_is_refused_by_name(afar, product, rebuilt):
    done = afar("script", "--debug-dir", rebuilt.tree, stdin=product.recording().as_pipe())
    assert "work" not in done.out.replace("libwork", "")
    assert f"{rebuilt.full}: has build id {rebuilt.id}, not the recorded {product.id}" in done.err


def test_a_file_without_a_build_id_that_is_newer_than_the_recording(afar, tmp_path):
    installed = tmp_path / "libwork.so"
    product = Product(tmp_path, "-Wl,--build-id=none", on_board=str(installed))
    put(installed, product.full)
    data = product.add_to(PerfData(arch=platform.machine()))
    data.features[HOST_NAME] = data.string(platform.node())
    os.utime(data.write(tmp_path / "perf.data"), (2000, 2000))
    for changed, expected in [(2000, NAMED), (2**32, NAMED), (2001, UNNAMED)]:
        os.utime(installed, (changed, changed))
        assert names(afar, "-i", "perf.data") == expected
    assert f"{installed}: was changed after the recording" in afar("script", "-i", "perf.data").err
    assert names(afar, "-i", "perf.data", "--symfs", "/") == NAMED
