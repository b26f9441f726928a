"""afar view, with scripts that stand in for the browser."""

import os
from pathlib import Path
from urllib.parse import unquote

import pytest
from exporting import page_data, story
from naming import put


@pytest.fixture
def view(afar):
    story().write(afar.folder / "perf.data")
    (afar.folder / "tmp").mkdir()
    for name in ("browser", "xdg-open"):
        put(afar.folder / "bin" / name, f'#!/bin/sh\nprintf "%s\\n" {name} "$@" >opened\n').chmod(0o755)

    def start(*arguments, status=0, **environment):
        environment |= {"PATH": f"{afar.folder}/bin:/usr/bin:/bin", "TMPDIR": str(afar.folder / "tmp")}
        done = afar("view", *arguments, env=environment, status=status)
        opened = afar.folder / "opened"
        done.words = opened.read_text().splitlines() if opened.exists() else None
        return done

    return start


def test_the_page_is_private_and_goes_to_the_desktops_browser(afar, view):
    os.rename(afar.folder / "perf.data", afar.folder / "other.data")
    program, url = view("other.data", "--comms", "pool", DISPLAY=":77").words
    page = Path(unquote(url.removeprefix("file://")))
    assert (program, page.parent, page.suffix) == ("xdg-open", afar.folder / "tmp", ".html")
    assert page.stat().st_mode & 0o777 == 0o600
    data = page_data(page)
    assert (data["title"], [thread["name"] for thread in data["threads"]]) == ("other.data", ["pool"])


def test_the_first_browser_that_works_is_taken_and_no_shell_sees_the_name(afar, view):
    done = view("perf.data", "-o", "a b;$(c)#%.html", BROWSER="absent:false:browser --page=%s -x")
    assert done.words == ["browser", f"--page=file://{afar.folder}/a%20b%3B%24%28c%29%23%25.html", "-x"]


@pytest.mark.parametrize(
    ("environment", "complaint"),
    [({}, "there is no display"), ({"BROWSER": "absent"}, "cannot run absent"), ({"BROWSER": "false"}, "status 1")],
)
def test_without_a_browser_the_page_is_named(afar, view, environment, complaint):
    done = view("perf.data", status=1, **environment)
    (page,) = (afar.folder / "tmp").iterdir()
    assert f"cannot show {page}: " in done.err and complaint in done.err


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("a b", "name one recording"),
        ("-o -", "ends in .html"),
        ("absent", "absent"),
        ("perf.data --comms x", "no samples"),
    ],
)
def test_refusals_open_nothing_and_leave_nothing(afar, view, arguments, complaint):
    done = view(*arguments.split(), status=1, BROWSER="browser")
    assert (complaint in done.err, done.words, os.listdir(afar.folder / "tmp")) == (True, None, [])
