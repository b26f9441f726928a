"""afar list. Tracepoints and hardware events are in tests/guests."""

import json


def test_layout(afar):
    lines = afar("list").out.splitlines()
    assert "  context-switches OR cs                             [Software event]" in lines
    assert "  duration_time                                      [Tool event]" in lines
    assert "  mem:<addr>[/len][:access]                          [Hardware breakpoint]" in lines


def test_what_is_listed_can_be_counted(afar):
    names = afar("list", "--raw-dump", "sw", "hw", "cache").out.split()
    assert {"cpu-clock", "page-faults", "user_time"} <= set(names)
    counts = afar("stat", "-x,", "-e", ",".join(names), "true").err
    assert [line for line in counts.splitlines() if "supported" in line and "cgroup-switches" not in line] == []


def test_patterns_match_any_part_of_a_name_or_alias(afar):
    def software(pattern):
        return afar("list", "--raw-dump", "--unit", "software", pattern).out.split()

    assert software("m??or-F") == ["major-faults", "minor-faults"]
    assert software("cs") == ["context-switches"]
    assert software("clock") == ["cpu-clock", "task-clock"]


def test_json_and_details(afar):
    afar("list", "-j", "-o", "events", "--unit", "software", "page-faults")
    assert json.loads((afar.folder / "events").read_text()) == [
        {
            "EventName": "page-faults",
            "EventAlias": "faults",
            "EventType": "Software event",
            "Unit": "software",
            "Encoding": "software/config=0x2/",
        }
    ]
    assert json.loads(afar("list", "-j", "no-such-name").out) == []
    assert "\n        software/config=0x1/\n" in afar("list", "--no-desc", "--details", "task-clock").out


def test_what_is_absent_is_said(afar):
    assert "has no such event" in afar("list", "no-such-name").err
    assert "lacks perf's `list sdt`" in afar("list", "sdt", status=1).err
