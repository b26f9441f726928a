"""Keeps many parts of CPython busy.   usage: interpreter.py SECONDS"""

import ast
import difflib
import inspect
import json
import pickle
import re
import sys
import time

source = inspect.getsource(difflib)
end = time.monotonic() + int(sys.argv[1])
while time.monotonic() < end:
    tree = ast.parse(source)
    compile(tree, "difflib", "exec")
    words = sorted(set(re.findall(r"\w+", ast.unparse(tree))), key=str.lower)
    pickle.loads(pickle.dumps(json.loads(json.dumps({word: list(word) for word in words}, indent=1))))
    difflib.SequenceMatcher(None, source[:3000], source[1500:4500]).ratio()
