"""The web report with deep stacks, long C++ names, hundreds of threads and long functions, at any width."""

import pytest
from annotation import functions_of, recording
from exporting import Story, overloads, story
from naming import build
from perfdata import Event
from selenium.webdriver import Keys
from test_off_cpu import story as off_cpu_story

TABLE = "library::containers::detail::OpenAddressingHashTable<{}, std::allocator<char> >::"
METHODS = [TABLE.format("Key") + method for method in ("insert", "erase", "rehash")]
OTHER_INSERT = TABLE.format("Colour") + "insert"


def templates():
    """A needle is at the end of two deep stacks, each far too light for a pixel."""
    data = Story(Event())
    for method in [*METHODS, OTHER_INSERT]:
        data.stack(["main", method, "allocate"], 10**7)
    for depth, period in [(90, 2), (60, 1)]:
        data.stack(["main", *(f"level{level}" for level in range(depth)), "needle"], period)
    return data


def marked_pixels(page):
    """How many of the flame graph's pixels in sight have the purple of a match."""
    return page.value(
        """(c => new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer)
        .filter(pixel => (pixel >> 16 & 255) > 230 && (pixel >> 8 & 255) < 160).length)(window['flame-canvas'])"""
    )


def test_a_tiny_match_is_marked_and_next_and_previous_go_there(page):
    page.open(templates())
    assert marked_pixels(page) == 0
    page.press("/", "needle")
    page.wait_until("window['flame-window'].scrollTop")
    assert (page.text("#matches"), 20 < marked_pixels(page) < 200) == ("0.00% in 2 places", True)
    page.press(Keys.ENTER)
    assert (page.text("#matches"), page.text("#flame-status")) == (
        "0.00% · 1 of 2 places",
        "needle: 0.00%, 1 sample, 2 ns",
    )
    page.wait_until("window['flame-window'].scrollTop > 70 * 21")
    assert marked_pixels(page) > 10000
    page.click("#next")
    assert page.text("#flame-status").endswith("1 ns")
    page.click("#previous")
    assert page.text("#flame-status").endswith("2 ns")


def test_search_takes_names_as_shown_and_says_why_it_finds_nothing(page):
    page.open(templates())
    for text, answer in [
        ("Table<…>::erase", "25.00% in 1 place"),
        ("Table<...>::insert", "50.00% in 2 places"),
        ("alloc", "100.00% in 4 places"),
        ("<Key, std", "75.00% in 3 places, in the whole names only"),
        ("absent", "No function matches"),
        ("/(/", "Broken pattern: Unterminated group"),
    ]:
        page.find("#search").send_keys(Keys.ESCAPE, text)
        assert page.text("#matches") == answer


def test_one_function_with_all_its_callers_and_callees_merged(page):
    page.open(story())
    page.choose("copykernel")
    page.click("#merge")
    seen = [page.hover(share, row).split(",")[0] for share, row in [(0.2, 0), (0.2, 1), (0.7, 1), (0.5, 2)]]
    assert seen == ["main 25.00%", "parse 25.00%", "render 25.00%", "copy 50.00%"]
    page.box(0.7, 1).click().perform()
    page.load(page.value("location.hash"))
    assert page.hover(0.1, 1).startswith("render ")
    page.press(Keys.ESCAPE)
    assert page.hover(0.1, 1).startswith("parse ")
    page.press(Keys.ESCAPE)
    assert page.hover(0.1, 0).startswith("all ")
    page.choose("walkkernel")
    page.click("#merge")
    assert [page.hover(0.5, row).split(",")[0] for row in range(3)] == ["main 40.00%", "walk 40.00%", "walk 40.00%"]


def test_long_names_keep_their_ends_and_can_be_copied(page):
    page.open(templates())
    page.choose("allocatekernel")
    ends = page.value(
        """[...document.querySelectorAll('[aria-label=Callers] .name > :last-child')]
        .filter(end => end.scrollWidth <= end.clientWidth).map(end => end.textContent)"""
    )
    assert sorted(ends) == ["erase", "insert [Colour]", "insert [Key]", "rehash"]
    page.click("[aria-label=Callers] button[title$=erase]")
    page.click("#copy")
    page.wait_until("window.copy.textContent == 'Copied'")
    page.find("#search").send_keys(Keys.CONTROL, "v")
    assert page.value("window.search.value") == METHODS[1]


def test_threads_are_grouped_by_program_and_filtered(page):
    data = Story(Event())
    data.stack(["main"], 1000, time=1)
    for pid in range(1000, 1420):
        data.comm(pid, "make", time=pid * 10)
        data.sample(pid, 0, period=1, time=pid * 10 + 1)
        data.comm(pid, "ld" if pid % 7 == 0 else "cc1", exec=True, time=pid * 10 + 2)
        data.sample(pid, 0, period=9, time=pid * 10 + 3)
    page.open(data)
    assert page.rows(".track .label")[1:] == [
        ["cc1", "×360", "69.23%"],
        ["prog", "7", "19.23%"],
        ["ld", "×60", "11.54%"],
    ]
    page.click(".label[title^=cc1]")
    assert page.text("#selection") == "720 samples, 3.6 µs · 360 threads"
    page.click("[aria-label='Threads of ld']")
    assert page.tracks().count("ld") == 61
    page.find("#thread-filter").send_keys("1001")
    assert page.find(".label").get_attribute("title") == "ld: thread 1001 of ld, process 1001; also called make"
    page.find("#thread-filter").send_keys(Keys.BACKSPACE * 4, "LD")
    page.click(".label[title^='All that match']")
    assert page.text("#selection").endswith("· 60 threads")


def test_overloads_stay_apart_and_each_has_its_code(page):
    page.open(overloads(page.afar.folder))
    assert page.rows("[aria-label='Hottest functions'] button") == [
        ["process(int)", "50.00%"],
        ["process(double)", "33.33%"],
        ["alone", "16.67%"],
    ]
    for name, line in [("process(double)", "2"), ("process(int)", "1")]:
        page.choose(name)
        page.click("#show-code")
        assert page.rows("#list-Source [aria-selected=true]")[0][:2] == ["100.00%", line]


def test_the_code_tab_follows_the_chosen_function(page):
    page.open(None)
    page.choose("square_and_addinlined")
    page.click("#tab-code")
    assert [row[2].split()[0] for row in page.rows("#list-Instructions .line:not(.aside)") if row[0]] == ["vsub.f64"]
    assert page.rows("#list-Instructions .aside")
    page.choose("main")
    page.click("#show-code")
    assert "has no code of main" in page.text("#code .empty")
    page.press(Keys.ESCAPE)
    assert page.find("#flame").is_displayed()


def test_the_code_tab_has_no_blocked_function(page):
    page.open(off_cpu_story())
    page.load("#tab=code&event=offcpu-time")
    assert [option.split()[1] for option in page.rows("#code select")[0]] == ["work"]


def test_only_the_lines_in_sight_of_a_long_function_are_made(page):
    source = 'void huge(void) { __asm__(".rept 17000\\nnop\\n.endr"); }\nint main(void) { return 0; }'
    program = build(page.afar.folder / "program", source, "-g", "-Wl,--build-id")
    start, size = functions_of(program)["huge"]
    page.open(recording(program, [start + size // 8 * 4]))
    page.click("#tab-code")
    assert page.rows("#list-Instructions [aria-selected=true]")[0] == ["100.00%", f"{size // 8 * 4:x}", "nop"]
    page.find("#list-Instructions").send_keys(Keys.END)
    assert page.rows("#list-Instructions [aria-selected=true]")[0][2].startswith("ret")
    assert len(page.rows(".line")) < 200


@pytest.mark.parametrize("width", [1024, 360])
def test_every_tab_fits_and_the_table_has_names(page, width):
    page.resize(width)
    page.open(None)
    for tab in ("flame", "code", "recording", "functions"):
        page.click(f"#tab-{tab}")
        assert page.value("document.documentElement.scrollWidth") == width
        assert page.value(f"window.{tab}.scrollWidth <= window.{tab}.clientWidth"), tab
    assert page.find("#functions td[title=escape_time]").size["width"] > 150
    assert page.find("#search").size["width"] > 150
