"""Makes, runs and frees functions that differ only in name, and prints the address of each one's code."""

import gc
import time
from pathlib import Path

SOURCE = """
def {}(end):
    while clock() < end:
        for number in range(10000):
            number * number
"""


def run_new_function(name: str) -> None:
    scope = {"clock": time.thread_time}
    exec(SOURCE.format(name), scope)
    print(id(scope[name].__code__))
    Path("/proc/self/comm").write_text(name)
    scope[name](time.thread_time() + 0.15)


for number in range(10):
    run_new_function(f"made{number}")
    gc.collect()
