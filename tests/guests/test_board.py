"""The static program runs on each target, and says what it lacks."""

JOB = """
step version afar version
step help afar help
"""


def test_it_is_the_board_build(guest):
    assert guest.step("version").out.split()[:3] == guest.afar("version").out.split()[:3]
    assert {"report", "script"} <= {line.split()[0] for line in guest.step("help").out.splitlines() if line.strip()}
