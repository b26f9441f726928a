"""Whether afar record fills the build-id cache. tests/guests/test_small_board.py has the board's default."""

import pytest
from recording import CLOCK, record


@pytest.mark.parametrize(
    "value, options, is_filled",
    [
        ("", (), True),
        ("no-cache", (), False),
        ("no-cache", ("--buildid-all",), True),
        ("cache", (), True),
        ("cache", ("-N",), False),
    ],
)
def test_a_key_chooses_and_a_flag_wins(afar, load, value, options, is_filled):
    assert afar("config", f"record.build-id={value}").err == ""
    record(afar, *CLOCK, *options, load, "spin", 20)
    assert (afar.home / ".debug").exists() == is_filled


def test_a_bad_value_is_told_with_its_place(afar, load):
    afar("config", "record.build-id=maybe")
    assert ".perfconfig:2: record.build-id is 'maybe'" in record(afar, *CLOCK, "true", status=1).err
