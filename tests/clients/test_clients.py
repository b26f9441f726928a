"""Real clients of perf, on afar's files or with afar as `perf`."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, Afar, run
from recording import compile_load

HOT = "spin"
NEW_PERF = ROOT / "scripts/new-perf"
RECORDINGS = {
    "plain": [],
    "inodes": ["--no-buildid-mmap"],
    "stacks": ["--call-graph", "unwind"],
    "containers": ["--all-cgroups", "--sample-cpu"],
}


class Workshop:
    """A program, its recordings, and a folder on PATH in which `perf` is afar."""

    def __init__(self, folder):
        self.folder, self.afar = folder, Afar(folder)
        # AutoFDO reads no DWARF 5.
        self.program = compile_load(folder / "recorded", "-no-pie", "-gdwarf-4", "-Wl,--emit-relocs")
        (folder / "bin").mkdir()
        (folder / "bin/perf").symlink_to(self.afar.path)
        for name, options in RECORDINGS.items():
            self.afar("record", "-o", f"{name}.data", *options, self.program, "spin", "200")

    def run(self, *command, **options):
        env = {"HOME": str(self.afar.home), "LAB": str(lab()), "PATH": f"{self.folder}/bin:/usr/bin:/bin"}
        return run(*command, cwd=self.folder, env=env, **options)

    def samples(self, name):
        return self.afar("script", "-i", name, "-G", "-F", "ip,sym").out.split()[1::2]


def lab():
    return run("bash", "-c", f'. {ROOT}/scripts/targets.sh; echo "$LAB"', env={"HOME": str(Path.home())}).out.strip()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("clients"))


@pytest.fixture(params=["installed", "newest"])
def perf(request, shop):
    program = shutil.which("perf") if request.param == "installed" else NEW_PERF
    return lambda *arguments, **options: shop.run(program, *arguments, **options)


@pytest.mark.parametrize("name", [f"{name}.data" for name in RECORDINGS])
def test_perf_injects_and_reads(shop, perf, name):
    perf("inject", "-b", "-i", name, "-o", "injected.data")
    ours = shop.samples(name).count(HOT)
    assert ours > 0
    for file in (name, "injected.data"):
        assert perf("script", "-i", file, "-G", "-F", "ip,sym").out.split().count(HOT) == ours
        report = perf("report", "-i", file, "--stdio", "--no-children", "-g", "none", "-F", "sample,sym").out
        assert re.search(rf"^ +{ours} +\[\.\] {HOT}\b", report, re.M)
    assert shop.samples("injected.data").count(HOT) == ours


def test_perfs_other_commands(shop, perf):
    assert str(shop.program) in perf("buildid-list", "-i", "plain.data").out
    assert perf("evlist", "-i", "plain.data").out == shop.afar("evlist", "-i", "plain.data").out
    assert "# perf version : afar" in perf("report", "--header-only", "-i", "plain.data").out
    assert HOT in perf("diff", "plain.data", "inodes.data").out
    perf("inject", "--jit", "-i", "plain.data", "-o", "jit.data")
    assert HOT in shop.samples("jit.data")
    perf("data", "convert", "--force", "--to-json", "plain.json", "-i", "plain.data")
    assert len(json.loads((shop.folder / "plain.json").read_text())["samples"]) == len(shop.samples("plain.data"))


def test_perf_reads_the_topology(shop, perf):
    def cpus(done):
        return re.findall(r"^# CPU \d+: .*", done.out, re.M)

    perf("record", "-o", "theirs.data", "-N", "-e", "cpu-clock:u", "true")
    ours, theirs = (cpus(perf("report", "--header-only", "-I", "-i", f"{name}.data")) for name in ("plain", "theirs"))
    assert ours and [line.replace(" Die ID 0,", "") for line in ours] == [
        line.replace(" Die ID 0,", "") for line in theirs
    ]


def test_stored_counts_go_both_ways(shop, perf):
    def counts(done):
        return [line.split(",")[:3] for line in done.err.splitlines() if "," in line]

    options = ("-e", "minor-faults:u,major-faults:u", shop.program, "touch", "500")
    ours = counts(shop.afar("stat", "record", "-x,", "-o", "counts.data", *options))
    assert int(ours[0][0]) >= 500 and counts(perf("stat", "-x,", "report", "-i", "counts.data")) == ours
    theirs = counts(perf("stat", "-x,", "record", "-o", "counts.data", *options))
    assert theirs and counts(shop.afar("stat", "report", "-x,", "-i", "counts.data")) == theirs


def test_the_upgrade_step_makes_a_file_of_the_first_release_fit_for_inject(shop, perf):
    old = ROOT / "tests/released/0.1.0/unwind.data"
    shop.afar("inject", "-i", old, "-o", "upgraded.data")
    everything = ("script", "--symfs", ROOT / "examples/sysroot", "--utc", "-F", "+tod", "-i")
    assert shop.afar(*everything, "upgraded.data").out == shop.afar(*everything, old).out
    perf("inject", "-b", "-i", "upgraded.data", "-o", "injected.data")
    times = ("script", "-G", "-F", "time", "-i")
    assert perf(*times, "injected.data").out == perf(*times, "upgraded.data").out != ""


def hotspots_parser():
    folder = BUILD / "hotspot"
    if not folder.exists():
        download = BUILD / "hotspot.download"
        download.mkdir(exist_ok=True)
        run("apt-get", "download", "hotspot", cwd=download)
        run("dpkg", "--extract", next(download.glob("*.deb")), folder)
    return next(folder.rglob("hotspot-perfparser"))


def test_hotspots_parser(shop):
    parser = hotspots_parser()
    stats = shop.run(parser, "--input", "stacks.data", "--print-stats").out
    assert f"samples: {len(shop.samples('stacks.data'))}\n" in stats
    stream = shop.run(parser, "--input", "stacks.data").stdout
    assert HOT.encode() in stream and b"descend" in stream


def test_perf2bolt(shop):
    shop.run("/usr/lib/llvm-16/bin/perf2bolt", "-nl", "-p", "plain.data", "-o", "bolt.fdata", shop.program)
    rows = [line.split() for line in (shop.folder / "bolt.fdata").read_text().splitlines()[1:]]
    assert sum(int(row[3]) for row in rows if row[1].split("/")[0] == HOT) == shop.samples("plain.data").count(HOT)


def test_llvm_profgen(shop):
    """It needs branch records, which few machines have. So afar gives the mappings, and the branches are made up."""
    profgen = max(Path("/usr/lib").glob("llvm-*/bin/llvm-profgen"))
    options = [f"--binary={shop.program}", "--format=text", "--output=llvm.profile"]
    done = shop.run(profgen, "--perfdata=plain.data", *options, status=None)
    assert "Cannot parse" not in done.err and "Invalid perf script input" in done.err

    records = shop.afar("script", "-i", "plain.data", "--show-mmap-events", "-F", "ip").out.splitlines()
    start = re.search(rf"^0*(\w+) \w {HOT}$", run("nm", shop.program).out, re.M)[1]
    branch = f"0x{start}/0x{start}/P/-/-/0"
    lines = [line for line in records if "PERF_RECORD_MMAP" in line] + [f"{start} {branch} {branch}"]
    (shop.folder / "branches.txt").write_text("\n".join(lines) + "\n")
    shop.run(profgen, "--perfscript=branches.txt", *options)
    assert re.search(rf"^{HOT}:[1-9]", (shop.folder / "llvm.profile").read_text(), re.M)


@pytest.mark.parametrize("name", ["plain.data", "inodes.data"])
def test_autofdo(shop, name):
    shop.run("create_gcov", "--use_lbr=false", f"--binary={shop.program}", f"--profile={name}", "--gcov=auto.gcov")
    assert re.search(rf"^{HOT} total:[1-9]", shop.run("dump_gcov", "auto.gcov").out, re.M)
