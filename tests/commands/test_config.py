"""afar config, and the defaults that other commands take from the file."""

import pytest
from harness import run
from naming import need, put
from shipping import KALLSYMS, NAMED, UNNAMED, names

CLEAN = '# mine\n[report]\n\tchildren = false ; why\n[symbols]\n\tsymfs = "/a #b"\n\tkallsyms = x\\\\y z\n'
LISTED = "report.children=false\nsymbols.symfs=/a #b\nsymbols.kallsyms=x\\y z\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n"),
        CLEAN.strip(),
        "\ufeff" + CLEAN,
    ],
    ids=["clean", "crlf", "cr", "blank-lines", "no-last-newline", "byte-order-mark"],
)
def test_files_as_people_save_them_are_read_and_edited(afar, text):
    (afar.home / ".perfconfig").write_bytes(text.encode())
    assert afar("config", "-l").out == afar("config").out == LISTED
    afar("config", "report.group=no", "symbols.symfs=/c", "buildid.dir=/d")
    assert afar("config", "report.group", "symbols.symfs", "symbols.kallsyms", "buildid.dir", "not.set").out == (
        "report.group=no\nsymbols.symfs=/c\nsymbols.kallsyms=x\\y z\nbuildid.dir=/d\n"
    )


def test_setting_a_key_keeps_comments_and_a_link(afar, tmp_path):
    file = put(tmp_path / "dotfiles/perf", CLEAN)
    (afar.home / ".perfconfig").symlink_to(file)
    afar("config", "report.children=true", "report.group=no")
    assert file.read_text() == CLEAN.replace("false ; why\n", "true ; why\n\tgroup = no\n")
    assert "afar does not use that key" in afar("config", "report.childern=no").err


def test_perf_and_afar_read_each_other_s_settings(afar):
    need("perf")
    home = {"HOME": str(afar.home)}
    run("perf", "config", "report.sort_order=dso,sym", env=home)
    afar("config", 'symbols.symfs= a;"b"\\')
    assert afar("config").out == run("perf", "config", env=home).out
    assert afar("config").out == 'report.sort_order=dso,sym\nsymbols.symfs= a;"b"\\\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a]\n\nb: c\n", "line 3: expected 'name = value'"),
        ("b = c\n", "line 1: a setting must follow"),
        ("[a\n", "line 1: a section starts with"),
        ('[a]\nb = "c\n', "line 2: a quote is not closed"),
        ("[a]\nb = C:\\sdk\n", "line 2: a backslash"),
        ("[a]\nb = c\\\n", "nothing follows the backslash"),
        ("[\0a\0]\0", "save it as UTF-8"),
        ("#" * 2**21, "larger than the limit"),
        ("[report]\nchildren = maybe\n", "line 2: report.children is 'maybe'"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named(afar, text, cause):
    put(afar.home / ".perfconfig", text)
    error = afar("report", status=1).err
    assert ".perfconfig: " in error
    assert cause in error


def test_paths_come_from_the_file_unless_a_flag_gives_them(afar, product, tmp_path):
    product.recording(kernel=True).write(tmp_path / "perf.data")
    product.install(afar.home / "root", product.full)
    put(afar.home / "kallsyms", KALLSYMS)
    afar("config", "symbols.symfs=~/root", "symbols.kallsyms=~/kallsyms")
    assert names(afar, "-i", "perf.data") == [*NAMED, "do_io"]
    assert names(afar, "-i", "perf.data", "--symfs", "/") == [*UNNAMED, "do_io"]
    assert names(afar, "-i", "perf.data", env={"PERF_CONFIG": "/dev/null"}) == [*UNNAMED, "[unknown]"]
    afar("config", "symbols.symfs=", f"symbols.debug-dir={tmp_path}/gone:{product.tree}")
    assert names(afar, "-i", "perf.data") == [*NAMED, "do_io"]


def test_perf_s_keys_stand_for_flags(afar, product, tmp_path):
    product.recording().write(tmp_path / "perf.data")
    afar("config", f"buildid.dir={tmp_path}/cache", "report.children=off", "report.sort_order=sym")
    afar("buildid-cache", "-a", product.full)
    assert (tmp_path / "cache/.build-id").exists()
    report = ("report", "--stdio", "-q", "-i", "perf.data", "-g", "none")
    assert afar(*report).out.split() == ["100.00%", "[.]", "work"]
    assert afar(*report, "--children", "-s", "dso").out.split() == ["100.00%", "100.00%", "libwork.so"]


@pytest.mark.parametrize(
    ("key", "value", "command"),
    [
        ("report.sort_order", "dso,colour", ["report"]),
        ("report.percent-limit", "1,5", ["report", "--percent-limit=2"]),
        ("diff.compute", "guess", ["diff", "perf.data", "perf.data"]),
        ("symbols.kallsyms", "/missing", ["script"]),
        ("symbols.vmlinux", "/missing", ["report"]),
        ("symbols.symfs", "perf.data", ["report"]),
        ("symbols.debug-dir", "perf.data", ["report"]),
    ],
)
def test_a_bad_value_is_traced_to_its_line(afar, product, tmp_path, key, value, command):
    product.recording(kernel=True).write(tmp_path / "perf.data")
    file = put(afar.home / ".perfconfig", "[{}]\n\n{} = {}\n".format(*key.split("."), value))
    recording = [] if "perf.data" in command else ["-i", "perf.data"]
    status = 0 if key == "symbols.symfs" else 1
    messages = afar(*command, *recording, status=status).err
    assert messages.startswith(f"afar: {file}: line 3: {key}: ")
    assert "--symfs perf.data" not in messages


@pytest.mark.parametrize("flag", [["--sort=colour"], ["--sor", "colour"], ["-nscolour"]])
def test_a_bad_flag_is_not_blamed_on_the_file(afar, product, tmp_path, flag):
    product.recording().write(tmp_path / "perf.data")
    put(afar.home / ".perfconfig", "[report]\nsort_order = dso\n[archive]\nmax-mib =\n")
    assert afar("report", "-i", "perf.data", *flag, status=1).err.startswith("afar: --sort: unknown key 'colour'")
