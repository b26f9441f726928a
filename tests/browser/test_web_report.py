"""The web report in Chromium, as a reader uses it."""

from exporting import AWKWARD_NAMES, Story, awkward_story, story
from harness import ROOT
from perfdata import Event
from selenium.webdriver import Keys
from test_off_cpu import story as off_cpu_story


def test_the_flame_graph_zooms_and_inverts(page):
    page.open(story())
    assert page.hover(0.5, 2) == "parse 35.00%, 3 samples, 350 µs"
    page.box(0.5, 2).click().perform()
    assert page.hover(0.1, 3) == "copy 25.00%, 2 samples, 250 µs"
    page.find("#unzoom").click()
    assert page.hover(0.1, 3) == "walk 40.00%, 1 sample, 400 µs"
    page.find("#inverted").click()
    assert [page.hover(0.1, 1), page.hover(0.4, 2)] == [
        "copy 50.00%, 3 samples, 500 µs",
        "render 25.00%, 1 sample, 250 µs",
    ]


def test_search_marks_boxes_counts_a_stack_once_and_filters_the_table(page):
    page.open(story())
    plain = page.colour(0.1, 2)
    page.press("/", "WALK")
    assert page.text("#matches").startswith("40.00%")
    assert page.colour(0.1, 2) != plain
    page.press(Keys.BACKSPACE * 4, "/^(copy|parse)$/")
    assert page.text("#matches").startswith("60.00%")
    assert [name for name, *_ in page.functions()] == ["copykernel", "parsekernel"]


def test_the_table_sorts_and_shows_callers_and_callees(page):
    page.open(story())
    assert page.functions() == [
        ("copykernel", "50.00%", "50.00%"),
        ("walkkernel", "40.00%", "40.00%"),
        ("parsekernel", "10.00%", "35.00%"),
        ("mainkernel", "0.00%", "100.00%"),
        ("renderkernel", "0.00%", "25.00%"),
    ]
    page.find("#functions tbody tr").click()
    assert page.rows("[aria-label=Callers] button") == [["parse", "25.00%"], ["render", "25.00%"]]
    page.find("#functions th:nth-child(2) button").click()
    page.find("#functions tbody tr").click()
    assert page.rows("[aria-label=Callees] button") == [["walk", "40.00%"], ["parse", "35.00%"], ["render", "25.00%"]]
    page.find("#weighting").send_keys("Samples")
    assert page.functions()[1] == ("copykernel", "60.00%", "60.00%")


def test_the_overview_selects_times_and_threads(page):
    page.open(story())
    track = ".track:not(.axis) canvas"
    page.point_at(track, 0.5, 10, page.point_at(track, 0.05, 10).click_and_hold()).release().perform()
    assert page.text("#selection").startswith("3 samples, 500 µs")
    assert page.functions()[0] == ("copykernel", "100.00%", "100.00%")
    page.find(".track button[title^=pool]").click()
    assert page.text("#selection").startswith("1 sample, 250 µs · 1 thread")
    page.find("#clear").click()
    assert page.text("#selection") == "5 samples, 1 ms"


def test_the_keyboard_alone_will_do(page):
    page.open(story())
    page.press(Keys.TAB * 4, Keys.RIGHT)
    assert page.text("#selection").startswith("1 sample, 100 µs")
    page.press(Keys.ESCAPE)
    page.find("#inverted").send_keys(Keys.TAB)
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.text("#flame-status") == "parse: 35.00%, 3 samples, 350 µs"
    assert page.find("#unzoom").is_enabled()
    page.press(Keys.ESCAPE)
    assert page.text("#flame-status").startswith("main: ")
    page.press(Keys.ESCAPE)
    assert not page.find("#unzoom").is_enabled()
    page.find("#tab-flame").send_keys(Keys.RIGHT)
    page.press(Keys.TAB * 7, Keys.DOWN)
    assert page.text("#details .full-name") == "walk"


def test_awkward_names_stay_text(page):
    page.open(awkward_story(), "--title", "</title><i>{{data}}")
    assert page.browser.title == "</title><i>{{data}} · afar"
    assert {name for name, *_ in page.functions()} == {f"{name}kernel" for name in ["main", *AWKWARD_NAMES]}
    assert page.text(".track .clipped") == '</script>; "\n'
    assert page.value("document.querySelectorAll('b, h1 i').length") == 0


def test_the_example_has_colours_code_and_its_machine(page):
    page.open(None, "--source-dir", ROOT)
    (red, _, blue), inlined, kernel = page.colour(0.5, 4), page.colour(0.5, 5), page.colour(0.93, 6)
    assert (red > blue, sum(inlined) > sum(page.colour(0.5, 4)), kernel[2] > kernel[0]) == (True, True, True)
    assert page.functions()[:2] == [
        ("escape_time", "91.43%", "91.81%"),
        ("square_and_addinlined", "(61.14%)", "61.52%"),
    ]
    page.find("#functions tbody tr").click()
    page.find("#show-code").click()
    page.find("[aria-label=Instructions] [aria-selected=true]").click()
    linked = page.rows(".linked")
    assert ["66.88%", "12", "vsub.f64 d6, d6, d4"] in linked
    assert linked[0][:2] == ["66.88%", "19"]
    assert "return (struct point)" in linked[0][2]
    page.find("#tab-recording").click()
    assert "Hostarmhf-board" in page.text("#recording dl")
    assert page.rows("#recording .tile")[0] == ["Samples with a name", "100.00%", "525 of 525"]


def test_time_off_the_cpu_is_an_event(page):
    page.open(off_cpu_story())
    page.find("#event").send_keys("offcpu-time")
    page.find(".track button[title^=prog]").click()
    assert page.text("#selection").startswith("2 samples, 120 ms")
    assert page.hover(0.1, 2) == "nap 83.33%, 1 sample, 100 ms"


def test_dark_follows_the_system_and_the_button(page):
    def background():
        return page.value("getComputedStyle(document.body).backgroundColor")

    scheme = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", scheme)
    page.open(story())
    dark = background()
    page.find("#theme").click()
    assert (dark, background()) == ("rgb(18, 19, 22)", "rgb(244, 243, 240)")
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_a_page_that_is_cut_off_says_so(page):
    page.open(story())
    whole = page.path.read_text()
    for end in (whole.index(">H4sI") + 100, len(whole) - 5000):
        page.path.write_text(whole[:end])
        page.load()
        assert "is cut off" in page.text("#loading")


def test_a_damaged_page_says_so(page):
    page.open(story())
    page.path.write_text(page.path.read_text().replace(">H4sI", ">AAAA"))
    page.load()
    assert "The file may be damaged" in page.text("#loading")


def test_a_difference_is_red_where_it_grew_and_blue_where_it_shrank(page):
    for name, parsing in [("old.data", 50), ("new.data", 80)]:
        data = Story(Event())
        for number in range(100):
            data.stack(["main", "parse" if number < parsing else "render"], 1000)
        data.write(page.afar.folder / name)
    page.afar("diff", "old.data", "new.data", "-o", page.path)
    page.load()
    assert page.hover(0.4, 2) == "parse +30.00% (50.00% → 80.00%)"
    assert page.text("#remarks") == "Measure: delta, the new share minus the old"
    grown, shrunk = page.colour(0.4, 2), page.colour(0.9, 2)
    assert (max(grown), max(shrunk)) == (grown[0], shrunk[2])
    assert not page.find("#overview").is_displayed()
    page.find("#tab-functions").click()
    assert [row[0] for row in page.rows("#functions tbody tr")] == ["+30.00%", "−30.00%", "0.00%"]


def test_folded_stacks_make_a_page_without_a_timeline(page):
    (page.afar.folder / "in.folded").write_text("main;parse 30\nmain;<b>render 10\n")
    page.afar("export", "-i", "in.folded", "-o", page.path)
    page.load()
    assert page.hover(0.6, 2).startswith("parse 75.00%")
    assert not page.find("#timeline").is_displayed()
    assert [name for name, *_ in page.functions()] == ["parse", "<b>render", "main"]


def test_a_ratio_shows_both_values_ranks_by_change_and_keeps_what_was_removed(page):
    sides = {
        "old.data": {"main steady": 900, "main parse": 200, "main load gone": 100},
        "new.data": {"main steady": 910, "main parse": 800},
    }
    for name, stacks in sides.items():
        data = Story(Event())
        for stack, milliseconds in stacks.items():
            data.stack(stack.split(), milliseconds * 10**6)
        data.write(page.afar.folder / name)
    page.afar("diff", "old.data", "new.data", "-c", "ratio", "--comms", "prog", "-o", page.path)
    page.load()
    assert page.rows("#remarks")[0][:2] == [
        "Measure: ratio, the new period divided by the old",
        "Old, filtered: --comms prog kept 100.00% of all cpu-clock",
    ]
    assert page.hover(0.8, 2) == "parse 4.00× (200 ms → 800 ms)"
    assert page.rows("[aria-label='Largest changes'] button") == [
        ["parse", "200 ms → 800 ms", "4.00×"],
        ["gone", "100 ms → 0 ns", "0.00×"],
        ["steady", "900 ms → 910 ms", "1.01×"],
    ]
    assert page.functions()[:2] == [("parsekernel", "4.00×", "200 ms"), ("gonekernel", "0.00×", "100 ms")]
    page.choose("gonekernel")
    assert page.rows("[aria-label=Callers] button") == [["load", "100 ms → 0 ns", "0.00×"]]
    page.click("#merge")
    assert [page.hover(0.5, row).split()[0] for row in range(3)] == ["main", "load", "gone"]


def test_filters_are_named_with_what_they_kept(page):
    page.open(story(), "-S", "parse")
    assert page.text("#remarks") == "Filtered: --symbols parse kept 10.00% of all cpu-clock"
    page.open(story())
    assert not page.find("#remarks").is_displayed()


def test_lines_split_frames_and_show_their_place(page):
    page.open(None, "--lines", "--source-dir", ROOT)
    assert page.functions()[0][0].startswith("escape_time (mandelbrot.c:")
    page.choose("square_and_add (mandelbrot.c:19)inlined")
    assert page.text("#place").endswith("/mandelbrot.c:19")
    page.click("#show-code")
    assert "Only square_and_add, which is inlined here" in page.text("#code-note")


def test_an_empty_selection_says_so(page):
    page.open(story())
    page.drag(0.5, 0.8)
    assert "no samples" in page.find("#flame-empty").text
    assert "no samples" in page.text("#details")
    assert page.functions() == []
    assert "no samples" in page.text("#functions .empty")


def test_a_slip_of_a_click_selects_nothing(page):
    page.open(story())
    page.point_at("#axis", 0.5, 10).click_and_hold().move_by_offset(1, 0).release().perform()
    assert (page.text("#selection"), page.address()) == ("5 samples, 1 ms", {})


def test_a_drag_over_times_without_the_zoomed_box_keeps_the_zoom(page):
    page.open(story())
    page.box(0.5, 2).click().perform()
    page.drag(0.9, 0.8)
    assert "The zoom is kept, but parse has no samples" in page.text("#flame-status")
    page.drag(0.5, 0.05)
    assert page.hover(0.99, 2).startswith("parse ")


def test_the_focus_survives_buttons_and_drags(page):
    page.open(story())
    page.box(0.5, 2).click().perform()
    page.find("#unzoom").send_keys(Keys.ENTER)
    assert page.focus() == "top-down"
    page.find("[aria-label=Callers] button").send_keys(Keys.ENTER)
    assert page.focus() == "unchoose"
    page.drag(0.05, 0.5)
    dragged = page.text("#selection")
    page.press(Keys.RIGHT)
    assert page.text("#selection") != dragged
    page.find("#clear").send_keys(Keys.ENTER)
    assert page.focus() == "axis"
    page.click("#tab-functions")
    page.find("#sort-1").send_keys(Keys.ENTER)
    assert page.focus() == "sort-1"
