"""Code that is not mapped from its own file: copies on huge pages, and members of zip files."""

import os
import struct
import zipfile

import pytest
from naming import UNKNOWN, build, library, offsets, put
from perfdata import PerfData
from recording import need_events, record, stacks

PAGE, HUGE = 1 << 12, 1 << 21
PROGRAM, LIBRARY = 0x40000000, 0x70000000
SIZE = 3 * HUGE + PAGE


def names(afar, data, folder, fields="ip,sym"):
    data.write(folder / "perf.data")
    lines = afar("script", "-i", "perf.data", "-G", "-F", fields, "--symfs", folder).out.splitlines()
    return [line.split(maxsplit=1)[1] for line in lines]


@pytest.fixture
def large(tmp_path):
    """The offset of `hot`, in the second huge page of /large and of its twin /other."""
    source = f".fill {HUGE + HUGE // 2}\n.type hot, %function\nhot: nop\n.size hot, 1\n.fill {HUGE + HUGE // 2}\n"
    path = library(tmp_path / "large", source, "-Wl,-z,noseparate-code", language="assembler")
    put(tmp_path / "other", path)
    return offsets(path, "hot")[0]


def started():
    data = PerfData()
    data.comm(7, "large", exec=True)
    data.mmap(7, PROGRAM, SIZE, "/large")
    data.mmap(7, LIBRARY, SIZE, "/other")
    return data


@pytest.mark.parametrize("memory", ["//anon", "/anon_hugepage (deleted)", "/mnt/huge/text.a1b2c3 (deleted)"])
def test_a_programs_copied_code_keeps_its_names(afar, tmp_path, large, memory):
    data = started()
    data.fork(8, 7)
    for pid in (7, 8):
        data.mmap(pid, PROGRAM + HUGE, HUGE, memory, protection=3)
        data.mmap(pid, PROGRAM + HUGE, HUGE, memory)
        data.sample(pid, PROGRAM + large)
    data.comm(8, "next", exec=True)
    data.mmap(8, PROGRAM + HUGE, HUGE, "//anon")
    data.sample(8, PROGRAM + large)
    assert names(afar, data, tmp_path) == ["hot", "hot", UNKNOWN]


def test_data_that_is_mapped_later_changes_only_the_addresses_that_it_covers(afar, tmp_path, large):
    data = started()
    expected = []
    for start, path, at_program, at_data in [
        (PROGRAM - PAGE, "/first", "/large", "/first"),
        (PROGRAM - PAGE, "/second", "/large", "/second"),
        (PROGRAM + large // PAGE * PAGE, "/third", "/third", "/second"),
    ]:
        data.mmap(7, start, PAGE, path, protection=1)
        # Enough for some to find what earlier ones left in a cache.
        for _ in range(1000):
            data.sample(7, PROGRAM + large)
            data.sample(7, PROGRAM - PAGE)
            expected += [f"({at_program})", f"({at_data})"]
        data.round()
    assert names(afar, data, tmp_path, "ip,dso") == expected


def test_a_jits_map_comes_before_the_copied_file(afar, tmp_path, large):
    data = started()
    data.mmap(7, PROGRAM + HUGE, HUGE, "//anon")
    data.sample(7, PROGRAM + large)
    data.sample(7, PROGRAM + HUGE)
    put(tmp_path / "tmp/perf-7.map", f"{PROGRAM + HUGE:x} 10 patched\n")
    assert names(afar, data, tmp_path) == ["hot", "patched"]
    put(tmp_path / "tmp/perf-7.map", f"{PROGRAM + large:x} 10 patched\n")
    assert names(afar, data, tmp_path) == ["patched", UNKNOWN]


def test_a_jit_in_an_unloaded_librarys_place_gets_none_of_its_names(afar, tmp_path, large):
    for start, size, name in [(0, 3 * HUGE, "hot"), (HUGE, HUGE, UNKNOWN), (large // PAGE * PAGE, PAGE, UNKNOWN)]:
        data = started()
        data.mmap(7, LIBRARY + start, size, "//anon")
        data.sample(7, LIBRARY + large)
        assert names(afar, data, tmp_path) == [name]


def test_code_that_was_copied_before_the_recording(afar, tmp_path, large):
    data = PerfData()
    for base, path, first_file in [
        (PROGRAM, "/large", None),
        (LIBRARY, "/other", "/other"),
        (LIBRARY + 8 * HUGE, "/other", None),
    ]:
        if first_file:
            data.mmap(7, base, HUGE, first_file, time=0)
        data.mmap(7, base + HUGE, HUGE, "//anon", time=0)
        data.mmap(7, base + 2 * HUGE, HUGE + PAGE, path, offset=2 * HUGE, time=0)
        data.sample(7, base + large)
    assert names(afar, data, tmp_path) == ["hot", "hot", UNKNOWN]


def plugin(folder, name):
    source = f"""
        __attribute__((noipa)) static void spin_{name}(void) {{ for (volatile int i = 0; i < 60000000; i++); }}
        void run_{name}(void) {{ volatile char room[64]; room[0] = 0; spin_{name}(); room[1] = 0; }}"""
    return library(folder / f"lib{name}.so", source, "-Wl,-z,noseparate-code")


def pack(path, libraries, prefix=b"", is_64=False):
    """Aligns each library with an extra field in its own header, as zipalign does. Gives their offsets."""
    starts = []
    with path.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"PK\5\6 is not where it ends"
        archive.writestr("classes.dex", bytes(999), zipfile.ZIP_DEFLATED)
        for source in libraries:
            entry = zipfile.ZipInfo(f"lib/{source.name}")
            room = -(len(prefix) + file.tell() + 30 + len(entry.filename) + 4 + 20 * is_64) % PAGE
            entry.extra = struct.pack("<HH", 0xD935, room) + bytes(room)
            archive.writestr(entry, source.read_bytes())
            entry.extra = b""
    content = prefix + path.read_bytes()
    path.write_bytes(content)
    for source in libraries:
        starts.append(content.index(source.read_bytes()))
        assert starts[-1] % PAGE == 0
    return starts


@pytest.mark.parametrize(("prefix", "is_64"), [(b"", False), (b"#!/bin/sh\n", False), (b"", True)])
def test_each_library_in_a_zip_file_has_its_own_names(afar, tmp_path, monkeypatch, prefix, is_64):
    if is_64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    libraries = [plugin(tmp_path, "one"), plugin(tmp_path, "two")]
    data = PerfData()
    for index, (path, start) in enumerate(zip(libraries, pack(tmp_path / "app", libraries, prefix, is_64))):
        data.mmap(7, LIBRARY + index * HUGE, PAGE, "/app", offset=start)
        data.sample(7, LIBRARY + index * HUGE + offsets(path, f"run_{path.stem[3:]}")[0])
        path.unlink()
    wanted = ["run_one (/app!/lib/libone.so)", "run_two (/app!/lib/libtwo.so)"]
    assert names(afar, data, tmp_path, "ip,sym,dso") == wanted


LOADER = """
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
int main(int count, char **words)
{
	char *code = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(words[1], O_RDONLY), atol(words[2]));
	((void (*)(void))(code + atol(words[3])))();
	return 0;
}
"""


def test_a_zipped_library_is_unwound_archived_and_refused_once_changed(afar, tmp_path):
    need_events()
    path, app = plugin(tmp_path, "one"), tmp_path / "app.apk"
    loader = build(tmp_path / "loader", LOADER)
    record(afar, "--call-graph", "unwind", loader, app, *pack(app, [path]), *offsets(path, "run_one"))
    path.unlink()

    def whole(name="perf.data"):
        return sum(stack[:3] == ["spin_one", "run_one", "main"] for stack in stacks(afar, name=name))

    assert whole() == sum(stack[:1] == ["spin_one"] for stack in stacks(afar)) > 0
    count = whole()
    afar("archive", "--all", "-i", "perf.data", "-o", "packed.tar")
    os.utime(tmp_path / "perf.data", (1e9, 1e9))
    changed = afar("script", "-i", "perf.data", "-F", "ip,sym")
    assert "spin_one" not in changed.out
    assert "app.apk!/lib/libone.so: was changed after the recording" in changed.err
    app.unlink()
    assert whole("packed.tar") == count
