"""Formats, compares and wraps source code. Each line of input is a number of seconds; the answer is rounds a second."""

import ast
import difflib
import inspect
import sys
import textwrap
import time

source = inspect.getsource(textwrap.TextWrapper)
tree = ast.parse(source)
print("ready", flush=True)
for line in sys.stdin:
    start, rounds = time.monotonic(), 0
    while time.monotonic() < start + float(line):
        formatted = ast.unparse(tree)
        difflib.SequenceMatcher(None, source[4000:4400], formatted[4000:4400]).ratio()
        textwrap.fill(formatted[:4000], 40)
        rounds += 1
    print(rounds / (time.monotonic() - start), flush=True)
