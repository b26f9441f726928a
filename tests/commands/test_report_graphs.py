"""The call graphs of `afar report`, and the shares of callers."""

import random
from collections import Counter

import perfdata as pd
import pytest
from reporting import FUNCTIONS, USER_ADDRESS, Reporter, add_stack, address_in, recording

# The periods add up to 100.
STACKS = {
    "start;parse;copy": 40,
    "start;parse;hash": 15,
    "start;parse": 5,
    "start;render;copy": 26,
    "start;render;walk;walk;hash": 14,
}


@pytest.fixture
def report(afar):
    return Reporter(afar)


def with_stacks(stacks=None, **options):
    data = recording(**options)
    for stack, period in (stacks or STACKS).items():
        add_stack(data, stack, period)
    return data


GRAPHS = {
    "-s sym": """
# Children      Self  Symbol
# ........  ........  ..........
#
   100.00%     0.00%  [k] start
            |
            |--60.00%--parse
            |          |
            |          |--40.00%--copy
            |          |
            |           --15.00%--hash
            |
             --40.00%--render
                       |
                       |--26.00%--copy
                       |
                        --14.00%--walk
                                  walk
                                  hash

    66.00%    66.00%  [k] copy
            |
            ---start
               |
               |--40.00%--parse
               |          copy
               |
                --26.00%--render
                          copy

    60.00%     5.00%  [k] parse
            |
            |--55.00%--parse
            |          |
            |          |--40.00%--copy
            |          |
            |           --15.00%--hash
            |
             --5.00%--start
                       parse

    40.00%     0.00%  [k] render
            |
            |--26.00%--copy
            |
             --14.00%--walk
                       walk
                       hash

    29.00%    29.00%  [k] hash
            |
            ---start
               |
               |--15.00%--parse
               |          hash
               |
                --14.00%--render
                          walk
                          walk
                          hash

    14.00%     0.00%  [k] walk
            |
            ---walk
               hash
""",
    "-q --no-children": """
    66.00%  prog     [kernel.kallsyms]  [k] copy
            |
            ---copy
               |
               |--40.00%--parse
               |          start
               |
                --26.00%--render
                          start

    29.00%  prog     [kernel.kallsyms]  [k] hash
            |
            ---hash
               |
               |--15.00%--parse
               |          start
               |
                --14.00%--walk
                          walk
                          render
                          start

     5.00%  prog     [kernel.kallsyms]  [k] parse
            |
            ---parse
               start
""",
    "-q -s comm --no-children -G": """
   100.00%  prog
            |
            ---start
               |
               |--60.00%--parse
               |          |
               |          |--40.00%--copy
               |          |
               |           --15.00%--hash
               |
                --40.00%--render
                          |
                          |--26.00%--copy
                          |
                           --14.00%--walk
                                     walk
                                     hash
""",
    "-q -s comm -g fractal,0,caller": """
   100.00%   100.00%  prog
            |
            ---start
               |
               |--60.00%--parse
               |          |
               |          |--72.73%--copy
               |          |
               |           --27.27%--hash
               |
                --40.00%--render
                          |
                          |--65.00%--copy
                          |
                           --35.00%--walk
                                     walk
                                     hash
""",
    "-q -s comm -g graph,20,caller,period": """
   100.00%   100.00%  prog
            |
            ---start
               |
               |--60--parse
               |          |
               |           --40--copy
               |
                --40--render
                          |
                           --26--copy
""",
    "-q -s comm -g graph,0,1,callee,count": """
   100.00%   100.00%  prog
            |
            |--2--copy
            |          |
            |          |--1--parse
            |          |          start
""",
    "-q -s sym --no-children -g flat,10": """
    66.00%  [k] copy
           40.00%
                copy
                parse
                start

           26.00%
                copy
                render
                start

    29.00%  [k] hash
           15.00%
                hash
                parse
                start

           14.00%
                hash
                walk
                walk
                render
                start

     5.00%  [k] parse
""",
    "-q -s sym --no-children -g folded,caller": """
    66.00%  [k] copy
40.00% start;parse;copy
26.00% start;render;copy
    29.00%  [k] hash
15.00% start;parse;hash
14.00% start;render;walk;walk;hash
     5.00%  [k] parse
5.00% start;parse
""",
    "-q -s comm -g folded,period -t /": """
 100.00%/ 100.00%/prog
40 start/parse/copy
26 start/render/copy
15 start/parse/hash
14 start/render/walk/walk/hash
5 start/parse
""",
    "-q -s sym -g none": """
   100.00%     0.00%  [k] start
    66.00%    66.00%  [k] copy
    60.00%     5.00%  [k] parse
    40.00%     0.00%  [k] render
    29.00%    29.00%  [k] hash
    14.00%     0.00%  [k] walk
""",
    "-q -s sym -g none --max-stack 2": """
    66.00%    66.00%  [k] copy
    60.00%     5.00%  [k] parse
    29.00%    29.00%  [k] hash
    26.00%     0.00%  [k] render
    14.00%     0.00%  [k] walk
     5.00%     0.00%  [k] start
""",
    "-q -s sym --max-stack 0": """
    66.00%    66.00%  [k] copy
    29.00%    29.00%  [k] hash
     5.00%     5.00%  [k] parse
""",
    "-q -s sym -g callee --percent-limit 50": """
   100.00%     0.00%  [k] start
    66.00%    66.00%  [k] copy
    60.00%     5.00%  [k] parse
            |
            ---start
""",
    "-q -s sym --no-children -g none -p render|parse": """
    40.00%  [k] copy   parse
    26.00%  [k] copy   render
    15.00%  [k] hash   parse
    14.00%  [k] hash   render
     5.00%  [k] parse  parse
""",
    "-q -s sym --no-children -g none -p walk -x": """
    14.00%  [k] hash  walk
""",
    "-q -s sym --no-children -g folded,caller --ignore-callees render|walk": """
    40.00%  [k] copy
40.00% start;parse;copy
    40.00%  [k] render
40.00% start;render
    15.00%  [k] hash
15.00% start;parse;hash
     5.00%  [k] parse
5.00% start;parse
""",
    "-F overhead_children,overhead,sym -g none -S parse,copy": """
# Children  Overhead  Symbol
# ........  ........  ..........
#
    71.00%     0.00%  [k] start
    66.00%    66.00%  [k] copy
    45.00%     5.00%  [k] parse
    26.00%     0.00%  [k] render
""",
}


@pytest.mark.parametrize("arguments", GRAPHS)
def test_graphs(report, arguments):
    assert report(with_stacks(), *arguments.split()) == GRAPHS[arguments]


def test_lines_of_a_graph_end_in_the_blanks_that_perf_prints(report):
    assert "\n            |          \n            |--60.00%--parse\n" in report.run(with_stacks(), "-s", "sym").out


def folded(report, data, *arguments):
    return report(data, "-q", "-s", "comm", "-g", "folded,0,caller,period", *arguments).splitlines()[2:]


def test_of_equal_stacks_the_higher_address_and_the_longer_come_first(report):
    data = with_stacks({"start": 1, "start;parse": 1, "start;walk": 1, "start;walk;copy": 1})
    assert folded(report, data) == ["1 start;walk;copy", "1 start;walk", "1 start;parse", "1 start"]


def test_places_in_a_function_are_told_apart_only_on_request(report):
    data = recording()
    for offset in (0x10, 0x20, 0x20):
        data.sample(7, address_in("copy", offset), mode=pd.IN_KERNEL, chain=[pd.KERNEL, address_in("copy", offset)])
    assert folded(report, data) == ["3000 copy"]
    assert folded(report, data, "-g", "address") == ["2000 copy +32", "1000 copy +16"]


def test_a_frame_without_a_name_is_its_offset_in_every_process(report):
    data = recording()
    data.comm(9, "prog")
    data.mmap(9, 0x8000, 0x1000, "/absent/prog", offset=0x5000)
    for pid, caller in [(7, USER_ADDRESS), (9, USER_ADDRESS + 0x7000)]:
        data.sample(pid, address_in("copy"), mode=pd.IN_KERNEL, chain=[pd.KERNEL, address_in("copy"), pd.USER, caller])
    assert folded(report, data) == ["2000 0x5234;copy"]
    assert folded(report, data, "-U") == ["2000 copy"]


def test_a_group_whose_leader_is_idle_shows_the_graph_of_the_next_event(report):
    data = recording(pd.Event("idle"), pd.Event("busy", config=2))
    data.group(0, 2)
    add_stack(data, "start;copy", 5, event=1)
    assert folded(report, data) == ["5 start;copy"]


def test_a_bad_pattern_is_refused(report):
    assert "bad regular expression '('" in report.refusal(with_stacks(), "--ignore-callees", "(")


def random_stacks(count, depth):
    """Many share a long start, as real ones do."""
    draw = random.Random(depth)
    trunks = [draw.choices(FUNCTIONS[:4], k=depth) for _ in range(3)]
    stacks = Counter()
    for _ in range(count):
        calls = draw.choice(trunks)[: draw.choice([depth, draw.randrange(depth)])]
        stacks[";".join(calls + draw.choices(FUNCTIONS, k=draw.randint(1, 3)))] += draw.randint(1, 9)
    return stacks


@pytest.mark.parametrize(("count", "depth", "jobs"), [(2000, 8, 1), (150, 1000, 1), (20000, 40, 4)])
def test_each_row_has_the_stacks_from_its_outermost_call_on(report, count, depth, jobs):
    stacks = random_stacks(count, depth)
    expected = {function: Counter() for function in FUNCTIONS}
    for stack, period in stacks.items():
        calls = stack.split(";")
        for function in set(calls):
            expected[function][stack if function == calls[-1] else ";".join(calls[calls.index(function) :])] += period

    options = ["-g", "folded,0,period", "--max-stack", max(127, 2 * depth), "-j", jobs]
    text = report(with_stacks(stacks), "-q", "-s", "sym", *options)
    found, total = {}, sum(stacks.values())
    for words in map(str.split, text.strip().splitlines()):
        if "[k]" in words:
            row = found[words[-1]] = Counter()
            assert words[0] == f"{100 * sum(expected[words[-1]].values()) / total:.2f}%"
        else:
            row[words[1]] += int(words[0])
    assert found == expected


@pytest.mark.parametrize("arguments", ["-g graph,0", "-g fractal,callee -s pid,sym", "-H -n"])
def test_threads_and_containers_do_not_show_in_the_output(report, tmp_path, arguments):
    data = recording()
    first = len(data.records)
    for number, stack in enumerate(list(random_stacks(3000, 8)) * 3):
        add_stack(data, stack, 1, pid=100 + number % 7)
    expected = report.run(data, "-j1", *arguments.split()).out
    assert expected.count("[k] ") >= 7 * len(FUNCTIONS)

    def same(path, **options):
        return report.run(None, "-j5", *arguments.split(), path=path, **options).out == expected

    assert same("perf.data")
    assert same("-", stdin=data.as_pipe())
    samples = data.records[first:]
    del data.records[first:]
    data.write_directory(tmp_path / "folder", [samples[::2], samples[1::2]])
    assert same("folder")
    del data.features[24]
    data.records += samples
    data.compress(first, piece=4000)
    data.write(tmp_path / "packed")
    assert same("packed")
