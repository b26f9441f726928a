"""Runs code objects in turn that differ in one detail, and that have the same addresses.

The thread's name has the number of the one that runs.
"""

import ctypes
import sys
import time

PR_SET_NAME = 15
LOOP = "while now() < end: pass"
prctl = ctypes.CDLL(None).prctl


def run(detail: str, number: int) -> None:
    source, path = LOOP, "/srv/handler.py"
    if detail == "path":
        path = f"/srv/tenant{number}/{'lib/' * 20}handler.py"
    elif detail == "wide-path":
        path = f"/srv/客户/tenant{number}/handler.py"
    elif detail == "line":
        source = "unused = 0\n" * 20 + "\n" * (10 + number) + LOOP
    code = compile(source, path, "exec")
    if detail == "class":
        code = code.replace(co_qualname=f"Tenant{number}.handle")
    exec(code, {"now": time.thread_time, "end": time.thread_time() + 0.2})


time.sleep(0.3)
for turn in range(6):
    prctl(PR_SET_NAME, f"turn{turn}".encode())
    run(sys.argv[1], turn)
time.sleep(0.2)
