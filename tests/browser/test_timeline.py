"""The web report's timeline. In two_threads() its rows are CPU 0, reader and writer, and it lasts 18 ms."""

from perfdata import KERNEL
from scheduling import Trace, at, two_threads
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from test_perfetto import calls_with_a_loss

CANVAS = "#timeline-canvas"
RUNNING, RUNNABLE, BLOCKED, SLEEPING = [86, 180, 110], [120, 170, 245], [238, 130, 70], [205, 203, 198]
ATTACHMENTS, TRIGGER = 200, 13


class StackTrace(Trace):
    """Each sample is taken at the first address of its chain."""

    def sample(self, pid, _, *rest, **named):
        super().sample(pid, rest[-1][1], *rest, **named)


def show(page, trace, fragment=""):
    page.afar("export", "-i", trace.write(page.afar.folder / "perf.data"), "-o", page.path)
    page.load(f"#tab=timeline{fragment}")


def place(page, share, row):
    """On the canvas, by the share of the time in sight. The names of the rows come first."""
    width = page.find(CANVAS).size["width"]
    names = round(min(width * 0.28, 190))
    return round(names + share * (width - names)), 24 * (row + 1) + 10


def point(page, share, row, actions=None):
    x, y = place(page, share, row)
    return page.point_at(CANVAS, x / page.find(CANVAS).size["width"], y, actions)


def hover(page, share, row):
    point(page, share, row).perform()
    return page.rows("#tooltip")[0]


def pixels(page, share, row):
    """A column of a row's bar, from the bottom up. An empty pixel is None."""
    x, y = place(page, share, row)
    flat = page.value(f"[...window['timeline-canvas'].getContext('2d').getImageData({x}, {y - 8}, 1, 17).data]")
    return [flat[i : i + 3] if flat[i + 3] else None for i in range(len(flat) - 4, -1, -4)]


def is_hatched(column):
    return column.count([140] * 3) >= 2 and column.count(None) >= 14


def has_arrow(page, share, below_row):
    x, y = place(page, share, below_row)
    return page.value(
        f"window['timeline-canvas'].getContext('2d').getImageData({x - 1}, {y + 13}, 3, 1).data.some(Boolean)"
    )


def status(page):
    return page.text("#timeline-status")


def test_states_and_wakeups_are_drawn_and_named(page):
    show(page, two_threads(Trace()))
    assert [pixels(page, ms / 18, 1)[0] for ms in (0.5, 3, 10)] == [RUNNING, RUNNABLE, BLOCKED]
    assert (pixels(page, 7 / 18, 2)[0], pixels(page, 10 / 18, 0)) == (SLEEPING, [None] * 17)
    assert is_hatched(pixels(page, 0.5 / 18, 2))
    # An interrupt's wake-up has no arrow, since the thread that it happened in had no part in it.
    assert [has_arrow(page, ms / 18, 1) for ms in (1, 2, 11.5, 15)] == [True, False, False, True]
    for ms, row, text in [
        (3, 0, "CPU 0: writer 20 for 3 ms from 2 ms"),
        (10, 0, "CPU 0: idle for 3 ms from 9 ms"),
        (1, 1, "reader 10: running on CPU 0 for at least 2 ms from 0"),
        (3, 1, "reader 10: runnable for 3 ms from 2 ms, preempted"),
        (16, 1, "reader 10: runnable for 2 ms from 15 ms, woken by writer 20"),
        (11.75, 2, "writer 20: runnable for 500 µs from 11.5 ms, woken by an interrupt"),
        (0.5, 2, "writer 20: unknown for 1 ms from 0, not recorded, or left out"),
    ]:
        assert hover(page, ms / 18, row) == [text]


def test_keys_move_and_zoom_and_the_address_keeps_the_view(page):
    show(page, two_threads(Trace()))
    page.find("#timeline-window").send_keys(Keys.DOWN, Keys.DOWN, Keys.RIGHT * 4, Keys.ENTER)
    assert status(page) == "reader 10: runnable for 2 ms from 15 ms, woken by writer 20"
    assert page.address() == {"tab": "timeline", "us": "14500-17500", "at": "10.10_15000"}
    page.press("w", "+")
    page.load(page.value("location.hash"))
    assert status(page) == "writer 20: running on CPU 0 for 5 ms from 12 ms"
    assert page.text("#timeline-range") == "1.5 ms from 14.75 ms"
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    assert page.address() == {"tab": "timeline"}
    page.back()
    page.click("#zoom-flame")
    assert page.text("#selection").startswith("0 samples") and page.address()["ms"].startswith("14.7")
    page.load("#tab=timeline&at=99.99_1&us=20000-30000&rows=writ")
    assert page.text("#complaint").endswith("at=99.99_1, us=20000-30000")
    assert hover(page, 3 / 18, 0) == ["writer 20: running on CPU 0 for 3 ms from 2 ms"]


def test_dense_rows_show_shares_until_the_zoom_reaches_microseconds(page):
    """On CPU 0, `fast` runs for 1 µs and `slow` for 3, in turn."""
    trace = Trace()
    trace.thread(10, "fast")
    trace.thread(20, "slow")
    for turn in range(5000):
        trace.wake(turn * 0.004, 0, 10, 20)
        trace.change(turn * 0.004 + 0.001, 0, 10, "R", 20)
        trace.change(turn * 0.004 + 0.004, 0, 20, "S", 10)
    show(page, trace)
    assert 3 <= pixels(page, 0.5, 1).count(RUNNING) <= 5
    assert page.text("#timeline-range") == "20 ms from 0 · zoom in for wake-ups"
    page.find("#timeline-window").send_keys("+" * 10)
    assert page.text("#timeline-range").startswith("19.53 µs from 9.99")
    assert hover(page, 0.525, 1) == ["fast 10: running on CPU 0 for 1 µs from 10 ms"]
    point(page, 0.25, 1, point(page, 0.75, 1).click_and_hold()).release().perform()
    assert abs(float(page.address()["us"].split("-")[0]) - 10000) < 0.1
    ActionChains(page.browser, duration=0).key_down(Keys.CONTROL).perform()
    ActionChains(page.browser, duration=0).scroll_from_origin(ScrollOrigin(page.find(CANVAS), 0, 0), 0, 200).perform()
    ActionChains(page.browser, duration=0).key_up(Keys.CONTROL).perform()
    page.wait_until("window['timeline-range'].textContent.startsWith('39.06 µs')")


def test_the_stack_at_the_pointer_and_a_trigger(page):
    trace = StackTrace(stacks=True)
    names = ["schedule", "pipe_read", "try_to_wake_up", "<b>write"]
    for number, name in enumerate(names):
        trace.ksymbol(0xFFFF0000 + 0x100 * number, 0x100, name, time=0)
    sleeps, wakes = [KERNEL, 0xFFFF0010, 0xFFFF0110], [KERNEL, 0xFFFF0210, 0xFFFF0310]
    trace.thread(10, "reader")
    trace.thread(20, "<i>writer")
    trace.change(0, 0, 0, "R", 10, chain=sleeps)
    trace.change(2, 0, 10, "S", 20, chain=sleeps)
    trace.wake(6, 0, 20, 10, chain=wakes)
    trace.change(10, 0, 20, "S", 10, chain=sleeps)
    content = trace.pack("QI", at(3), 10) + b"\0"
    head = trace.pack("IIQB", 1, TRIGGER, at(7), 0) + b"read > 2ms\0"
    trace.features[ATTACHMENTS] = head + trace.pack("Q", len(content)) + content
    show(page, trace)
    assert hover(page, 0.4, 1)[1:] == ["It left the CPU in", "schedule", "pipe_read"]
    assert hover(page, 0.8, 1)[1:] == ["<i>writer 20 woke it in", "try_to_wake_up", "<b>write"]
    assert hover(page, 0.5, 0)[1:3] == ["Sample of sched:sched_waking at 6 ms", "try_to_wake_up"]
    assert page.text("#timeline-triggers") == "Trigger: read > 2ms: 4.000 ms in thread 10"
    page.click("#timeline-triggers button")
    assert page.address() == {"tab": "timeline", "us": "2000-8000", "at": "10.10_3000"}
    assert page.rows("#timeline-stack") == [["It left the CPU in", "schedule", "pipe_read"]]
    assert pixels(page, 5 / 6 + 0.001, 1)[0] == [192, 54, 44]


def test_spans_have_lanes_below_their_thread(page):
    show(page, calls_with_a_loss())
    assert hover(page, 0.1, 2) == ["reader 10: syscall read for 2 ms from 0"]
    assert hover(page, 0.5, 2) == ["reader 10: no span for 6 ms from 2 ms, events were lost"]
    assert (pixels(page, 0.19, 2)[0], pixels(page, 0.25, 2)) == ([196, 160, 232], [None] * 17)
    assert is_hatched(pixels(page, 0.5, 2))


def test_lost_events_are_unknown_and_a_phone_can_tap_and_pinch(page):
    trace = Trace()
    trace.thread(10, "reader")
    trace.change(0, 0, 0, "R", 10)
    trace.change(2, 0, 10, "S", 0)
    trace.lost(50, time=at(6), cpu=0)
    trace.change(6, 0, 0, "R", 10)
    trace.change(10, 0, 10, "S", 0)
    page.resize(390)
    show(page, trace)
    assert page.value("document.documentElement.scrollWidth") <= 390
    assert is_hatched(pixels(page, 0.4, 0)) and is_hatched(pixels(page, 0.4, 1))

    def touch(kind, *shares):
        corner = page.find(CANVAS).location
        places = [place(page, share, 1) for share in shares]
        points = [{"x": corner["x"] + x, "y": corner["y"] + y, "id": i} for i, (x, y) in enumerate(places)]
        page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch("touchStart", 0.4)
    touch("touchEnd")
    page.wait_until("location.hash.includes('at=')")
    assert status(page) == "reader 10: unknown for 4 ms from 2 ms, events were lost"
    touch("touchStart", 0.4, 0.6)
    touch("touchMove", 0.25, 0.75)
    touch("touchMove", 0.1, 0.9)
    touch("touchEnd")
    page.wait_until("parseFloat(window['timeline-range'].textContent) < 3")
