"""The board build catches one slow call with its whole stacks, and a delay anywhere on the machine."""

import re

from harness import BUILD, run


def prepare(board):
    # In the s390x guest a probed comparison loses its result, so no function may start with one.
    modes = {"armhf": ["-marm", "-funwind-tables"], "s390x": ["-no-pie", "-fno-shrink-wrap"]}
    program = board.compile("glitch", "glitch.c", "-pthread", *modes.get(board.target, []))
    points = ("-D", "decode", "-D", "decode%return")
    defined = run(BUILD / "afar", "probe", "--symfs", board.overlay, "-x", "/usr/local/bin/glitch", *points)
    (board.overlay / "glitch.probes").write_text(defined.out)
    run(f"{board.cross}strip", "--strip-debug", program)
    board.compile("thumb-glitch", "glitch.c", "-pthread")


JOB = """
afar probe -q --apply /glitch.probes
step calls afar record -o calls -e cpu-clock -F 250 --call-graph unwind --off-cpu --last 1m --after 1m \
  --when 'handle_frame > 500ms' --when 'probe_glitch:decode > 500ms' glitch frames 20 10 0
afar probe -q -d 'probe_glitch:*'
grep afar_when /sys/kernel/tracing/uprobe_events >left
step thumb afar record -o thumb -e cpu-clock --last 1s --when 'handle_frame > 1s' thumb-glitch frames 1 1 0
step delay afar record -o delay -a -e cpu-clock -F 50 --last 1m --after 1m --when 'delay > 200ms' glitch starve
"""


def the_dump(guest, name):
    guest.step(name)
    [dump] = guest.folder.glob(f"{name}.[0-9]*")
    return ("-i", dump, "--symfs", guest.sysroot)


def test_slow_calls_are_caught_with_their_stacks(guest):
    dump = the_dump(guest, "calls")
    fired = re.findall(r"^# Trigger: (\S+) > 500ms", guest.afar("report", "--stdio", *dump).out, re.M)
    assert set(fired) == {"handle_frame", "probe_glitch:decode"}
    blocks = guest.afar("script", "--no-inline", "-F", "ip,sym", *dump).out.split("\n\n")
    chains = [" ".join(line.split()[1] for line in block.splitlines() if line.strip()) for block in blocks]
    for leaf in ("rebuild_index", "await_disk"):
        assert any(f"{leaf} decode handle_frame serve main" in chain for chain in chains)
    assert not guest.text("left")


def test_thumb_code_is_refused_with_the_alternatives(guest):
    done = guest.step("thumb", status=int(guest.target == "armhf"))
    assert all(word in done.err for word in (["-marm", "SIGUSR2"] if done.returncode else ["no trigger fired"]))


def test_a_delay_fires_on_the_whole_machine(guest):
    assert "# Trigger: delay > 200ms: " in guest.afar("report", "--stdio", *the_dump(guest, "delay")).out
