"""The tables of `afar report`: columns, sort keys, filters and events."""

import perfdata as pd
import pytest
from reporting import USER_ADDRESS, Reporter, address_in, flat, recording

WAKE_FORMAT = """name: wake
ID: 5
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;
\tfield:int state;\toffset:12;\tsize:4;\tsigned:1;

print fmt: "pid=%d state=%s", REC->pid, REC->state ? "asleep" : "running"
"""


@pytest.fixture
def report(afar):
    return Reporter(afar)


def busy(**options):
    """The periods add up to 100, so each is its share."""
    data = recording(flat(), **options)
    kernel = {"mode": pd.IN_KERNEL}
    data.sample(7, address_in("copy"), period=30, time=2_000_000_000, **kernel)
    data.sample(7, address_in("copy", 0x20), period=12, time=2_050_000_000, cpu=1, **kernel)
    data.sample(7, address_in("hash"), tid=8, period=25, time=2_100_000_000, cpu=1, **kernel)
    data.sample(7, USER_ADDRESS, period=20, time=2_150_000_000)
    data.sample(9, address_in("copy"), period=9, time=2_200_000_000, cpu=3, **kernel)
    data.sample(9, 0x9999, period=4, time=2_250_000_000, cpu=3)
    return data


@pytest.mark.parametrize("big_endian", [False, True])
def test_every_byte_of_the_default_report(report, big_endian):
    assert report.run(busy(big_endian=big_endian)).out == (
        "# To display the perf.data header info, please use --header/--header-only options.\n"
        "#\n#\n# Total Lost Samples: 0\n#\n"
        "# Samples: 6  of event 'cpu-clock'\n# Event count (approx.): 100\n#\n"
        "# Overhead  Command  Shared Object      Symbol                \n"
        "# ........  .......  .................  ......................\n#\n"
        "    42.00%  prog     [kernel.kallsyms]  [k] copy\n"
        "    25.00%  pool     [kernel.kallsyms]  [k] hash\n"
        "    20.00%  prog     prog               [.] 0x0000000000005234\n"
        "     9.00%  other    [kernel.kallsyms]  [k] copy\n"
        "     4.00%  other    [unknown]          [.] 0x0000000000009999\n\n\n"
    )


COLUMNS = {
    "-s comm": """
# Overhead  Command
# ........  .......
#
    62.00%  prog
    25.00%  pool
    13.00%  other
""",
    "-s pid": """
# Overhead      Pid:Command
# ........  ...............
#
    62.00%        7:prog
    25.00%        8:pool
    13.00%        9:other
""",
    "-s tgid": """
# Overhead     Tgid:Command
# ........  ...............
#
    87.00%        7:prog
    13.00%        9:other
""",
    "-s dso": """
# Overhead  Shared Object
# ........  .................
#
    76.00%  [kernel.kallsyms]
    20.00%  prog
     4.00%  [unknown]
""",
    "-s sym -n --show-total-period": """
# Overhead       Samples        Period  Symbol
# ........  ............  ............  ......................
#
    51.00%             3            51  [k] copy
    25.00%             1            25  [k] hash
    20.00%             1            20  [.] 0x0000000000005234
     4.00%             1             4  [.] 0x0000000000009999
""",
    "-s symoff": """
# Overhead  Symbol Offset
# ........  ......................
#
    39.00%  [k] copy+0x10
    25.00%  [k] hash+0x10
    20.00%  [.] 0x0000000000005234
    12.00%  [k] copy+0x20
     4.00%  [.] 0x0000000000009999
""",
    "-s cpu,comm": """
# Overhead  CPU  Command
# ........  ...  .......
#
    50.00%  000  prog
    25.00%  001  pool
    13.00%  003  other
    12.00%  001  prog
""",
    "-s time": """
# Overhead  Time
# ........  ............
#
    45.00%  2.100000
    42.00%  2.000000
    13.00%  2.200000
""",
    "-s time --time-quantum 150ms --ns": """
# Overhead  Time
# ........  ................
#
    54.00%  2.100000000
    42.00%  1.950000000
     4.00%  2.250000000
""",
    "-s comm --show-cpu-utilization": """
# Overhead       sys       usr  Command
# ........  ........  ........  .......
#
    62.00%    42.00%    20.00%  prog
    25.00%    25.00%     0.00%  pool
    13.00%     9.00%     4.00%  other
""",
    "-s sample,comm": """
# Overhead       Samples  Command
# ........  ............  .......
#
    62.00%             3  prog
    25.00%             1  pool
    13.00%             2  other
""",
    "-s +cpu": """
# Overhead  Command  Shared Object      Symbol                  CPU
# ........  .......  .................  ......................  ...
#
    30.00%  prog     [kernel.kallsyms]  [k] copy                000
    25.00%  pool     [kernel.kallsyms]  [k] hash                001
    20.00%  prog     prog               [.] 0x0000000000005234  000
    12.00%  prog     [kernel.kallsyms]  [k] copy                001
     9.00%  other    [kernel.kallsyms]  [k] copy                003
     4.00%  other    [unknown]          [.] 0x0000000000009999  003
""",
    "-F sample,comm": """
#      Samples  Command
# ............  .......
#
             3  prog
             2  other
             1  pool
""",
    "-F comm,period": """
# Command        Period
# .......  ............
#
  other              13
  pool               25
  prog               62
""",
    "-F +period -s comm": """
# Overhead        Period  Command
# ........  ............  .......
#
    62.00%            62  prog
    25.00%            25  pool
    13.00%            13  other
""",
    "-s comm,sym -n -t ,": """
# Overhead,     Samples,Command,Symbol
 42.00% , 2          ,prog   ,[k] copy
 25.00% , 1          ,pool   ,[k] hash
 20.00% , 1          ,prog   ,[.] 0x0000000000005234
 9.00%  , 1          ,other  ,[k] copy
 4.00%  , 1          ,other  ,[.] 0x0000000000009999
""",
    "-s comm,sym -w 0,3,6": """
# Overhead  Com  Symbol
# ........  ...  ......
#
    42.00%  pro  [k] co
    25.00%  poo  [k] ha
    20.00%  pro  [.] 0x0000000000005234
     9.00%  oth  [k] co
     4.00%  oth  [.] 0x0000000000009999
""",
    "-s comm -q": """
    62.00%  prog
    25.00%  pool
    13.00%  other
""",
    "-H -s comm,sym": """
#    Overhead  Command / Symbol
# ...........  .........................
#
    62.00%     prog
       42.00%     [k] copy
       20.00%     [.] 0x0000000000005234
    25.00%     pool
       25.00%     [k] hash
    13.00%     other
        9.00%     [k] copy
        4.00%     [.] 0x0000000000009999
""",
    "-H -s comm,sym --percent-limit 22": """
#    Overhead  Command / Symbol
# ...........  .........................
#
    62.00%     prog
       42.00%     [k] copy
    25.00%     pool
       25.00%     [k] hash
""",
}


@pytest.mark.parametrize("arguments", COLUMNS)
def test_columns_and_order(report, arguments):
    assert report(busy(), *arguments.split()) == COLUMNS[arguments]


@pytest.mark.parametrize("quantum", ["1m", "1h", "1d"])
def test_a_long_time_quantum_gives_one_row(report, quantum):
    assert report(busy(), "-q", "-s", "time", "--time-quantum", quantum).split() == ["100.00%", "0.000000"]


@pytest.mark.parametrize("quantum", ["150 ms", "150000us", "150000000ns", "150000000"])
def test_spellings_of_a_time_quantum(report, quantum):
    expected = COLUMNS["-s time --time-quantum 150ms --ns"]
    assert report(busy(), "-s", "time", "--time-quantum", quantum, "--ns") == expected


FILTERS = {
    "-q -s sym --percent-limit 20": """
    51.00%  [k] copy
    25.00%  [k] hash
    20.00%  [.] 0x0000000000005234
""",
    "-q -s comm,sym -c prog,other": """
    42.00%  prog     [k] copy
    20.00%  prog     [.] 0x0000000000005234
     9.00%  other    [k] copy
     4.00%  other    [.] 0x0000000000009999
""",
    "-q -s comm,sym -c prog,other --percentage relative": """
    56.00%  prog     [k] copy
    26.67%  prog     [.] 0x0000000000005234
    12.00%  other    [k] copy
     5.33%  other    [.] 0x0000000000009999
""",
    "-q -s comm,dso --dsos prog": """
    20.00%  prog
""",
    "-q -s comm,sym -S copy": """
    42.00%  prog
     9.00%  other
""",
    "-q -s sym --pid 9": """
     9.00%  [k] copy
     4.00%  [.] 0x0000000000009999
""",
    "-q -s sym --tid 8": """
    25.00%  [k] hash
""",
    "-q -s sym -C 1": """
    67.57%  [k] hash
    32.43%  [k] copy
""",
    "-q -s sym --time 2.04,2.16": """
    43.86%  [k] hash
    35.09%  [.] 0x0000000000005234
    21.05%  [k] copy
""",
    "-q -s sym -U": """
    67.11%  [k] copy
    32.89%  [k] hash
""",
}


@pytest.mark.parametrize("arguments", FILTERS)
def test_filters(report, arguments):
    assert report(busy(), *arguments.split()) == FILTERS[arguments]


def test_a_column_with_one_value_becomes_a_comment(report):
    text = report.run(busy(), "-c", "pool", "-S", "hash").out
    assert "# comm: pool\n# symbol: hash\n" in text
    assert "# Overhead  Shared Object    \n" in text


def test_the_heading_counts_samples_and_losses(report):
    data = recording(flat("cycles:u", type=0))
    data.lost(17)
    for _ in range(2500):
        data.sample(7, USER_ADDRESS, period=3)
    assert (
        "# Total Lost Samples: 17\n#\n# Samples: 2K of event 'cycles:u'\n# Event count (approx.): 7500\n"
        in report.run(data).out
    )


def three_events(grouped):
    data = recording(flat("first"), flat("idle", config=2), flat("last", config=3))
    if grouped:
        data.group(0, 3)
    for function, event, period in [("copy", 0, 3), ("hash", 0, 1), ("hash", 2, 4), ("walk", 2, 1)]:
        data.sample(7, address_in(function), mode=pd.IN_KERNEL, event=event, period=period)
    return data


GROUPS = {
    "-s sym -n": """
#         Overhead                   Samples  Symbol
# ................  ........................  ........
#
    75.00%   0.00%             1           0  [k] copy
    25.00%  80.00%             1           1  [k] hash
     0.00%  20.00%             0           1  [k] walk
""",
    "-s sym --group-sort-idx 2": """
#         Overhead  Symbol
# ................  ........
#
    25.00%  80.00%  [k] hash
     0.00%  20.00%  [k] walk
    75.00%   0.00%  [k] copy
""",
    "-s sym --no-skip-empty": """
#                 Overhead  Symbol
# ........................  ........
#
    75.00%   0.00%   0.00%  [k] copy
    25.00%   0.00%  80.00%  [k] hash
     0.00%   0.00%  20.00%  [k] walk
""",
    "-s sym -q --no-group": """
    75.00%  [k] copy
    25.00%  [k] hash


    80.00%  [k] hash
    20.00%  [k] walk
""",
}


@pytest.mark.parametrize("arguments", GROUPS)
def test_a_group_is_shown_side_by_side(report, arguments):
    assert report(three_events(grouped=True), *arguments.split()) == GROUPS[arguments]


@pytest.mark.parametrize(
    ("grouped", "arguments", "headings"),
    [
        (True, "", ["4  of events 'anon group { first, last }'"]),
        (False, "", ["2  of event 'first'", "2  of event 'last'"]),
        (False, "--no-skip-empty", ["2  of event 'first'", "0  of event 'idle'", "2  of event 'last'"]),
        (False, "--group", ["4  of events 'first, last'"]),
    ],
)
def test_headings_name_the_events(report, grouped, arguments, headings):
    lines = report.run(three_events(grouped), *arguments.split()).out.splitlines()
    assert [line.removeprefix("# Samples: ") for line in lines if line.startswith("# Samples: ")] == headings


def test_a_sampled_read_weighs_what_each_counter_gained(report):
    events = [flat(name, pd.READ, read_format=pd.READ_ID | pd.READ_GROUP) for name in ("leader", "member")]
    data = recording(*events)
    data.group(0, 2)
    data.sample(7, address_in("copy"), mode=pd.IN_KERNEL, counts=[10, 1])
    data.sample(7, address_in("hash"), mode=pd.IN_KERNEL, counts=[40, 8])
    assert " ".join(report(data, "-q", "-F", "period,sym").split()) == "30 7 [k] hash 10 1 [k] copy"


def wakeups():
    data = recording(flat("t:wake", pd.RAW, type=2, config=5))
    data.tracepoints({"t": [WAKE_FORMAT]})
    for pid, state in [(10, 1), (10, 1), (10, 0), (9, 1)]:
        data.sample(7, address_in("walk"), mode=pd.IN_KERNEL, period=1, raw=data.pack("H6xii", 5, pid, state))
    return data


TRACES = {
    "-n": """
# Overhead       Samples  Trace output
# ........  ............  ....................
#
    50.00%             2  pid=10 state=asleep
    25.00%             1  pid=10 state=running
    25.00%             1  pid=9 state=asleep
""",
    "--raw-trace": """
# Overhead         pid       state
# ........  ..........  ..........
#
    50.00%          10           1
    25.00%           9           1
    25.00%          10           0
""",
    "-s state": """
# Overhead       state
# ........  ..........
#
    75.00%      asleep
    25.00%     running
""",
    "-s wake.state/raw,comm": """
# Overhead       state  Command
# ........  ..........  .......
#
    75.00%           1  prog
    25.00%           0  prog
""",
}


@pytest.mark.parametrize("arguments", TRACES)
def test_tracepoints(report, arguments):
    assert report(wakeups(), *arguments.split()) == TRACES[arguments]


def branches():
    data = recording(flat(more=pd.BRANCH_STACK, branch_sample_type=8))
    call, back = (address_in("parse"), address_in("copy", 0)), (address_in("copy"), USER_ADDRESS)
    data.sample(7, address_in("walk"), mode=pd.IN_KERNEL, branches=[(*call, False, 5), (*back, True, 0)])
    data.sample(7, address_in("walk"), mode=pd.IN_KERNEL, branches=[(*call, False, 5), (*call, False, 7)])
    return data


BRANCHES = {
    "-b": """
# Overhead  Command  Source Shared Object  Source Symbol  Target Symbol           Basic Block Cycles
# ........  .......  ....................  .............  ......................  ..................
#
    50.00%  prog     [kernel.kallsyms]     [k] parse      [k] copy                5
    25.00%  prog     [kernel.kallsyms]     [k] parse      [k] copy                7
    25.00%  prog     [kernel.kallsyms]     [k] copy       [.] 0x0000000000005234  -
""",
    "-s dso_to,mispredict": """
# Overhead  Target Shared Object  Branch Mispredicted
# ........  ....................  ...................
#
    75.00%  [kernel.kallsyms]     N
    25.00%  prog                  Y
""",
    "-s addr_from,in_tx,abort": """
# Overhead  Source Address  Branch in transaction  Transaction abort
# ........  ..............  .....................  .................
#
    75.00%  [k] parse+0x10  .                      .
    25.00%  [k] copy+0x10   .                      .
""",
    "-s sym --no-branch-stack": """
# Overhead  Symbol
# ........  ........
#
   100.00%  [k] walk
""",
}


@pytest.mark.parametrize("arguments", BRANCHES)
def test_branches(report, arguments):
    assert report(branches(), *arguments.split()) == BRANCHES[arguments]


def test_names_stay_text(report):
    data = recording(flat("ev\x1b[2J"))
    data.comm(7, "a,b\x1b[31m\n")
    data.sample(7, USER_ADDRESS)
    assert "of event 'ev\\x1b[2J'" in report.run(data).out
    assert report(data, "-q", "-s", "comm", "-t", ",") == "\n 100.00%,a.b\\x1b[31m\\x0a\n"


def test_the_strings_of_a_tracepoint_stay_text(report):
    data = recording(flat("t:wake", pd.RAW, type=2, config=5))
    fields = WAKE_FORMAT.split("\tfield:int pid")[0] + "\tfield:char name[8];\toffset:8;\tsize:8;\tsigned:0;\n"
    data.tracepoints({"t": [fields + '\nprint fmt: "\x07name=%s", REC->name\n']})
    data.sample(7, USER_ADDRESS, raw=data.pack("H6x8s", 5, b"\x1b[2J\r"))
    assert report(data, "-q", "-F", "trace") == "\n  \\x07name=\\x1b[2J\\x0d\n"
    assert report(data, "-q", "-F", "name") == "\n  \\x1b[2J\\x0d\n"
    assert report.afar("script", "-i", "perf.data", "-F", "trace").out == "\\x07name=\\x1b[2J\\x0d\n"


def test_colour_marks_large_shares(report):
    text = report.run(busy(), "-q", "-s", "comm,dso", "--stdio-color").out
    assert "\x1b[31m  42.00%\x1b[m" in text
    assert "\x1b[32m   4.00%\x1b[m" in text


def test_a_recording_without_samples_says_so(report):
    assert "perf.data: has no samples" in report.run(recording(flat())).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-s nonsense", "--sort: unknown key 'nonsense'"),
        ("-s weight2", "'weight2' is a key of perf that afar does not have"),
        ("-F latency", "key 'latency' needs --latency"),
        ("-s dso_from", "key 'dso_from' needs branches"),
        ("-b", "has no branches; record with -b"),
        ("-g flat", "has no call stacks; record with -g"),
        ("-g graph,branch", "'branch' is a word of perf that afar does not have"),
        ("-g sideways", "'sideways' is none of"),
        ("-p start", "parents are found in call stacks"),
        ("--ignore-callees start", "callees are found in call stacks"),
        ("--percent-limit 101", "'101' is not a number from 0 to 100"),
        ("--percentage half", "'half' is neither relative nor absolute"),
        ("--time-quantum 5w", "'5w' is not a length of time"),
        ("--time-quantum 0ms", "'0ms' is not a length of time"),
        ("--time-quantum 999999d", "'999999d' is not a length of time"),
        ("-t .", "the separator cannot be empty or start with a dot"),
        ("-w 1,x", "'1,x' is not a list of widths"),
        ("--stats --no-skip-empty", "--no-skip-empty applies to tables"),
        ("--total-cycles", "--total-cycles is an option of perf report that afar does not have"),
    ],
)
def test_refusals(report, arguments, message):
    assert message in report.refusal(busy(), *arguments.split())
