"""A reader for each format of `afar export`. Each gives the weight of every stack, outermost name first."""

import base64
import gzip
import json
import re
from collections import Counter
from itertools import accumulate
from xml.etree import ElementTree

from annotation import functions_of, recording
from harness import run
from naming import build
from perfdata import IN_KERNEL, KERNEL, Event, PerfData

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD_NAMES = ["</script><b>", "a;b", '"x"\n', "<!--&amp;'\\", "größe ☃", "{{data}}"]


class Story(PerfData):
    """Samples in functions that the recording names itself. Process 7 has the threads prog (7) and pool (8)."""

    def __init__(self, *events, **options):
        super().__init__(*events, **options)
        self.addresses = {}
        self.comm(7, "prog", time=0)
        self.comm(7, "pool", tid=8, time=0)

    def stack(self, names, period, **rest):
        for name in names:
            if name not in self.addresses:
                self.addresses[name] = 0xFFFF0000 + 0x100 * len(self.addresses)
                self.ksymbol(self.addresses[name], 0x100, name, time=0)
        chain = [self.addresses[name] + 0x10 for name in reversed(names)]
        self.sample(7, chain[0], period=period, mode=IN_KERNEL, chain=[KERNEL, *chain], **rest)


def story():
    """The periods of cpu-clock add up to 1 ms. Parsing comes first, and walking last."""
    data = Story(Event(), Event("page-faults", config=2))
    for millisecond, tid, names, period in [
        (1, 7, "main parse", 100),
        (2, 7, "main parse copy", 200),
        (3, 7, "main parse copy", 50),
        (4, 8, "main render copy", 250),
        (9, 8, "main walk walk", 400),
    ]:
        data.stack(names.split(), period * 1000, tid=tid, time=millisecond * 10**6, cpu=tid - 7)
    data.stack(["main", "render"], 3, event=1, time=9 * 10**6 + 1)
    return data


def awkward_story():
    data = Story(Event())
    data.comm(7, '</script>; "\n', time=0)
    for name in AWKWARD_NAMES:
        data.stack(["main", name], 1000)
    return data


def overloads(folder):
    """process(int) has three samples, process(double) two and alone(int) one. Each is on a line of its own."""
    source = """int process(int x) { return 3 * x; }
        double process(double x) { return 5 * x; }
        int alone(int x) { return 7 * x; }
        int main() {}"""
    program = build(folder / "overloads", source, "-g", "-Wl,--build-id", compiler="g++", language="c++")
    table = functions_of(program)
    return recording(program, [table[name][0] for name in ["_Z7processi"] * 3 + ["_Z7processd"] * 2 + ["_Z5alonei"]])


def summed(pairs):
    weights = Counter()
    for stack, weight in pairs:
        weights[tuple(stack)] += weight
    return weights


def steps_to(row, parent_of, name_of):
    names = []
    while row is not None and row >= 0:
        names.insert(0, name_of(row))
        row = parent_of(row)
    return names


def read_folded(path, weighting):
    lines = (line.rsplit(" ", 1) for line in path.read_text().split("\n")[:-1])
    return summed((stack.split(";")[1:], int(weight)) for stack, weight in lines)


def svg_boxes(path):
    """Each as its name, samples, period and rectangle; a box comes after the one that it stands on."""
    for group in ElementTree.parse(path).iter(SVG + "g"):
        title = re.fullmatch(r"(.*?)(?: \[inlined\])? \((\d+) samples, period (\d+), .*", group.findtext(SVG + "title"))
        yield title[1], {"samples": int(title[2]), "period": int(title[3])}, group.find(SVG + "rect").attrib


def read_svg(path, weighting):
    boxes = list(svg_boxes(path))
    rows = sorted({int(box["y"]) for *_, box in boxes}, reverse=True)
    weights, names = Counter(), []
    for name, weight, box in boxes:
        names[rows.index(int(box["y"])) :] = [name]
        if len(names) > 2:
            weights[tuple(names[2:])] += weight[weighting]
            weights[tuple(names[2:-1])] -= weight[weighting]
    return +weights


def pprof(path, *arguments):
    return run("go", "tool", "pprof", "-symbolize=none", *arguments, path, env={"HOME": str(path.parent)}).out


def read_pprof(path, weighting):
    samples, locations = pprof(path, "-raw").split("\nSamples:\n")[1].split("\nMappings")[0].split("\nLocations\n")
    column = [name.endswith("[dflt]") for name in samples.split("\n")[0].split()].index(True)
    names = {
        number: re.findall(r"^ *(.*) \S*:\d+(?::\d+)? s=", lines, re.M) or ["?"]
        for number, lines in re.findall(r"^ *(\d+): 0x\w+ (?:M=\d+ )?(.*(?:\n {13}.*)*)", locations, re.M)
    }
    return +summed(
        ([name for number in numbers.split() for name in names[number]][::-1], int(values.split()[column]))
        for values, numbers in re.findall(r"^([ \d]+): ([ \d]+)$", samples, re.M)
    )


def firefox_samples(thread):
    samples, stacks, functions = thread["samples"], thread["stackTable"], thread["frameTable"]["func"]
    names = [thread["stringArray"][name] for name in thread["funcTable"]["name"]]
    unit = 10**6 if samples["weightType"] == "tracing-ms" else 1
    for row, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"]):
        stack = steps_to(row, stacks["prefix"].__getitem__, lambda at: names[functions[stacks["frame"][at]]])
        yield stack, round(weight * unit)


def read_firefox(path, weighting):
    return summed(pair for thread in json.loads(path.read_text())["threads"] for pair in firefox_samples(thread))


def read_speedscope(path, weighting):
    data = json.loads(path.read_text())
    return summed(
        ([data["shared"]["frames"][frame]["name"] for frame in stack], weight)
        for profile in data["profiles"]
        for stack, weight in zip(profile["samples"], profile["weights"])
    )


def read_lines(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]]


def read_jsonl(path, weighting):
    return summed((line["stack"], line["period"] if weighting == "period" else 1) for line in read_lines(path))


def page_data(path):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)</script>', path.read_text())[1]
    return json.loads(gzip.decompress(base64.b64decode(packed, validate=True)))


def read_html(path, weighting):
    data = page_data(path)
    paths, names, event = data["paths"], data["functions"]["name"], data["events"][0]
    for row, (file, line) in enumerate(zip(data["functions"].get("file", ()), data["functions"].get("line", ()))):
        names[row] += f" ({file.split('/')[-1]}:{line})" if file else ""
    cells = summed(((row,), weight) for row, weight in zip(accumulate(event["pathChange"]), event[data["weighting"]]))
    return summed(
        (steps_to(row, lambda at: at - paths["back"][at], lambda at: names[paths["step"][at]]), weight)
        for (row,), weight in cells.items()
    )


READERS = {
    "html": read_html,
    "svg": read_svg,
    "folded": read_folded,
    "pb.gz": read_pprof,
    "firefox.json": read_firefox,
    "speedscope.json": read_speedscope,
    "jsonl": read_jsonl,
}
