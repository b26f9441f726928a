"""Keeps the interpreter and its library busy below known calls."""

import functools
import json
import random
import re

words: list[str] = []


def stage_format() -> None:
    words[:] = [f"{random.random():.6f}/{random.getrandbits(30):x}" for _ in range(5000)]


def stage_compare(left: str, right: str) -> int:
    return -1 if left < right else 1


def stage_sort() -> None:
    words.sort(key=functools.cmp_to_key(stage_compare))


def stage_parse() -> None:
    re.findall(r"([0-9]+)\.[0-9]*/(a|f)", " ".join(json.loads(json.dumps(words, indent=1))))


def stage_round() -> None:
    stage_format()
    stage_sort()
    stage_parse()


for _ in range(100):
    stage_round()
