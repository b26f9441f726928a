"""Folded stacks as the input of diff and export."""

import gzip
from xml.etree import ElementTree

import pytest
from harness import ROOT

CLEAN = "main;parse 30\nmain;render 2;std::map<int, int>::find 60\nmain;été 10\n"


@pytest.fixture
def fold(afar):
    def run(content, *arguments, name="in.txt", **options):
        (afar.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return afar("export", "-i", name, *(arguments or ["--format", "folded", "-o", "-"]), **options)

    return run


def test_an_export_reads_back_as_it_was(afar, fold):
    examples = ROOT / "examples"
    recording = ["-i", examples / "mandelbrot-armhf.data", "--symfs", examples / "sysroot"]
    text = afar("export", *recording, "--format", "folded", "-o", "-").out
    assert "escape_time" in text
    assert sorted(fold(text).out.splitlines()) == sorted(text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.rstrip(),
        "# from 3 runs of 10\n\n" + CLEAN.replace(" 30", "\t 30.0  ") + "main;idle 0\n",
        CLEAN.replace("main;parse 30", "main;parse 12\nmain;parse 18"),
    ],
)
def test_text_as_people_save_it(fold, text):
    assert fold(text).out == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b 1\na;c\n", "line 2 is not"),
        ("a;b 1\n12\n", "line 2 is not"),
        ("a;b 1,200\n", "line 1 is not"),
        ("a;b 1.000\n", "line 1 is not"),
        ("a;b -1\n", "line 1 is not"),
        (f"a;b {2**64}\n", "line 1 is not"),
        (f"a {2**63}\nb {2**63}\n", "more than 64 bits"),
        ("a;b 1 2\na;c 3 4\n", "two numbers"),
        ("", "no stack"),
        (CLEAN.encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_text_is_refused(fold, text, message):
    assert message in fold(text, name="in.folded", status=1).err


def test_samples_without_frames_count_as_unknown(fold):
    assert fold(" 4\n" + CLEAN + " 3\n").out == "[unknown] 7\n" + CLEAN


def test_a_first_line_without_a_space_in_sight(fold):
    text = "org/example/Outer.call;" * 100 + "leaf 3\n"
    assert fold(text).out == text


def test_a_compressed_file_is_not_taken_for_text(fold):
    assert "folded" not in fold(b"\x28\xb5\x2f\xfd; 1", status=1).err


def test_formats_and_options(afar, fold):
    hostile = CLEAN + "main;<script>\033 100\n"
    fold(hostile, "-o", "out.svg")
    titles = [title.text for title in ElementTree.parse(afar.folder / "out.svg").iterfind(".//{*}title")]
    assert "std::map<int, int>::find (60 samples, period 60, 30.00%)" in titles
    assert any(title.startswith("<script>") and "(100 samples" in title for title in titles)
    fold(CLEAN, "-o", "out.pb.gz")
    assert b"render 2" in gzip.decompress((afar.folder / "out.pb.gz").read_bytes())
    assert fold("a;b;c 1\nx;b;c 2\n", "--max-stack", 2, "--format", "folded", "-o", "-").out == "b;c 3\n"
    assert "no times or threads" in fold(CLEAN, "-o", "out.jsonl", status=1).err
    assert "no filter applies" in fold(CLEAN, "-o", "out.svg", "--pid", 1, status=1).err
    assert "do not apply" in fold(CLEAN, "-o", "out.svg", "--lines", status=1).err


@pytest.mark.parametrize(("samples", "period", "status"), [(1, 1, 0), (1, 250000, 0), (100, 250000, 2)])
def test_diff_tells_noise_by_samples_and_not_by_periods(afar, samples, period, status):
    for name, hot, cold in [("old", 5, 7), ("new", 7, 5)]:
        lines = [("m;hot", hot * samples), ("m;cold", cold * samples), ("m;rare", 1)]
        (afar.folder / name).write_text("".join(f"{stack} {count * period}\n" for stack, count in lines))
    table = afar("diff", "old", "new", "--fail-above", 1, "-t", ",", status=status).out
    assert any("hot" in row and ("+15.38" if samples == 1 else "+16.65") in row for row in table.splitlines())
    afar("diff", "old", "new", "-o", "out.svg")
    assert "cold" in (afar.folder / "out.svg").read_text()
    assert "only with folded" in afar("diff", "old", ROOT / "examples/mandelbrot-armhf.data", status=1).err


def test_round_counts_of_a_few_stacks_are_samples(afar):
    (afar.folder / "old").write_text("m;hot 400\nm;cold 600\n")
    (afar.folder / "new").write_text("m;hot 600\nm;cold 400\n")
    assert "+20.00" in afar("diff", "old", "new", "--fail-above", 1, status=2).out
