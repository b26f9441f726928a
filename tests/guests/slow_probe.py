"""Line probes from Debian's kernel debug and source packages, which take a download of about 1 GB.

Runs only when it is named: make test-guests GUESTS=amd64 GUEST_TESTS=tests/guests/slow_probe.py
"""

import re
import subprocess
from functools import cache
from pathlib import Path

from harness import BUILD, ROOT, run
from probing import hits

LINE = "if (icmph->type == ICMP_EXT_ECHO)"


@cache
def debug_root(target):
    return Path(subprocess.check_output([ROOT / "scripts/kernel-debug", target], text=True).strip())


def probe(target, *arguments):
    root = debug_root(target)
    return run(
        BUILD / "afar", "probe", "--symfs", root, "-s", next(root.glob("usr/src/linux-source-*")), *arguments
    ).out


def prepare(board):
    line = next(line for line in probe(board.target, "-L", "icmp_rcv").splitlines() if LINE in line).split()[0]
    (board.overlay / "kernel.probes").write_text(
        probe(board.target, "-D", f"typed=icmp_rcv:{line} icmph->type:u skb->len:u icmp_err_convert[1].errno")
        + probe(board.target, "-D", "icmp_rcv skb->dev->name:string skb->pkt_type skb->len:u")
        + probe(
            board.target, "-m", "virtio_blk", "-D", "cache_type_store buf:string count:u vblk=dev->kobj.name:string"
        )
    )


JOB = """
step apply afar probe --apply /kernel.probes
step record afar record -a -e 'probe:*' -- \
  sh -c 'ping -c 3 -s 100 127.0.0.1; printf bogus >/sys/block/vda/cache_type; true'
step remove afar probe -d 'probe:*'
"""


def test_listing(guest):
    lines = probe(guest.target, "-L", "icmp_rcv").splitlines()
    assert re.fullmatch(r"<icmp_rcv@.*/net/ipv4/icmp\.c:0>", lines[0])
    assert lines[1] == "      0  int icmp_rcv(struct sk_buff *skb)"
    assert lines[-1].split()[-1] == "}"
    assert all(not line[:7].strip() for line in lines[1:] if line[7:].strip()[:1] in ("", "*"))


def test_hits_and_values(guest):
    assert guest.step("apply").err == ""
    guest.step("record")
    text = guest.afar("script", "-i", "perf.data", "-F", "event,trace").out
    # A request and its reply for each ping; by that line the 8 bytes of the header have been pulled.
    # Entry 1 of the table of errors is EHOSTUNREACH.
    assert hits(text, "probe:typed") == [{"type": kind, "len": "100", "errno": "113"} for kind in "808080"]
    assert hits(text, "probe:icmp_rcv") == [{"name": '"lo"', "pkt_type": "0", "len": "108"}] * 6
    assert hits(text, "probe:cache_type_store") == [{"buf_string": '"bogus"', "count_u": "5", "vblk": '"vda"'}]
