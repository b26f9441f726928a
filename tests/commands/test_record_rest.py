"""Of a stack that --call-graph unwind cannot finish, it stores the frames so far and the rest of the copy."""

import json
import os
import shutil

import pytest
from harness import run
from recording import CLOCK, parse_stacks, record, stack_ends, stacks
from test_record_stacks import perf, sample_sizes

# Only the library has unwind tables. Its frames are large, and those of the program below them small.
LIBRARY = r"""
#include <string.h>
__attribute__((noipa)) void spin(void) { for (volatile long i = 0; i < 100000000; i++); }
__attribute__((noipa)) void descend(int levels)
{
    char ballast[2000];
    memset(ballast, 7, sizeof(ballast));
    levels > 1 ? descend(levels - 1) : spin();
    __asm__ volatile("" : : "r"(ballast) : "memory");
}
"""
PROGRAM = r"""
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
void descend(int levels);
static __thread volatile char above_the_stack[20000];
static int ballast_size;
__attribute__((noipa, noreturn)) static void serve(void)
{
    char *ballast = memset(__builtin_alloca(ballast_size), 7, ballast_size);
    descend(10);
    exit(ballast[0] - 7 + above_the_stack[0]);
}
__attribute__((noipa)) static void *work(void *unused) { serve(); }
int main(int count, char **words)
{
    pthread_t thread;
    ballast_size = atoi(words[1]);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}
"""
KNOWN = ["spin", *["descend"] * 10]


@pytest.fixture
def bare(afar, load):
    """The stripped program. Its rules are in the folder `desk`."""
    (afar.folder / "desk").mkdir()
    library, whole = afar.folder / "libdeep.so", afar.folder / "desk/whole"
    flags = ("-O2", "-g", "-Wl,--build-id", "-xc", "-")
    run("gcc", *flags, "-shared", "-fPIC", "-o", library, stdin=LIBRARY.encode())
    bare_flags = ("-pthread", "-fno-asynchronous-unwind-tables", "-xnone", library)
    run("gcc", *flags, *bare_flags, "-o", whole, stdin=PROGRAM.encode())
    run("strip", "-o", afar.folder / "bare", whole)
    return afar.folder / "bare"


def spinning(all_stacks):
    return {tuple(stack) for stack in all_stacks if stack[0] == "spin"}


def test_the_desk_finishes_it_from_a_small_rest(afar, bare):
    record(afar, *CLOCK, "-F", 499, "--call-graph", "unwind", bare, 16)
    sizes = sample_sizes(afar)
    assert sizes[len(sizes) // 2] < 1200
    assert stack_ends(afar.folder / "perf.data", "spin") == {"no rule"}
    [whole] = spinning(stacks(afar, "--debug-dir", "desk"))
    assert list(whole[:13]) == [*KNOWN, "serve", "work"] and len(whole) == 15
    assert spinning(stacks(afar, "--debug-dir", "desk", "--max-stack", 12)) == {whole[:12]}
    afar("doctor", "--debug-dir", "desk", "--min-complete", 80)

    afar("inject", "--convert-callchain", "-i", "perf.data", "-o", "done.data")
    os.rename(afar.folder / "done.data", afar.folder / "perf.data")
    assert spinning(stacks(afar, "--debug-dir", "desk")) == {whole[:12]}


def test_perf_shows_the_same_frames_as_far_as_it_gets(afar, bare):
    record(afar, "-N", *CLOCK, "-F", 499, "--call-graph", "unwind", bare, 16)
    shutil.copy(afar.folder / "desk/whole", bare)
    theirs = parse_stacks(perf(afar, "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym").out)
    assert {stack[:13] for stack in spinning(theirs)} in ({(*KNOWN, "serve")}, {(*KNOWN, "serve", "work")})


def test_doctor_still_knows_that_the_copy_was_too_small(afar, bare):
    record(afar, *CLOCK, "-F", 99, "--call-graph", "unwind", bare, 100_000)
    told = json.dumps(json.loads(afar("doctor", "--json", "--debug-dir", "desk").out))
    assert "copy-too-small" in told and "copy-ends-early" not in told
