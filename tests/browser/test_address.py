"""A view of the web report can be kept, sent and undone, since it lives in the address."""

from exporting import story
from selenium.webdriver import Keys


def view(page):
    controls = "[window.search.value, document.getElementById('event').value, window.weighting.value]"
    pressed = "[...document.querySelectorAll('[aria-pressed=true], [aria-selected=true]')].map(e => e.textContent)"
    texts = [page.text(each) for each in ("#selection", "#matches", "#details", "#flame-status")]
    return page.value(controls), page.value(pressed), texts


def test_a_copied_address_restores_every_choice(page):
    page.open(story())
    page.find("#weighting").send_keys("Samples")
    page.drag(0.05, 0.5)
    page.click(".track button[title^=prog]")
    page.click("#inverted")
    page.box(0.5, 2).click().perform()
    page.press("/", "pa & ")
    page.press(Keys.BACKSPACE * 3)
    page.wait_until("location.hash.includes('search=pa&')")
    assert set(page.address()) == {"weight", "ms", "threads", "direction", "zoom", "search", "function"}
    seen = view(page)
    assert seen[2][1].startswith("100.00%") and seen[2][3].startswith("parse: ")
    page.load(page.value("location.hash"))
    assert view(page) == seen

    page.load("#event=page-faults&tab=functions")
    assert (page.find("#functions").is_displayed(), page.text("#selection")) == (True, "1 sample, 3 events")


def test_back_undoes_one_step_and_a_drag_or_a_word_is_one(page):
    page.open(story())
    steps = [
        lambda: page.box(0.5, 2).click().perform(),
        lambda: page.drag(0.05, 0.5),
        lambda: page.press("/", "copy"),
        lambda: page.click("#tab-functions"),
    ]
    views = []
    for step in steps:
        views.append(view(page))
        step()
    for wanted in reversed(views):
        page.back()
        assert view(page) == wanted


def test_an_address_fits_another_export_of_the_same_program(page):
    page.open(story())
    page.choose("walkkernel")
    fragment = page.value("location.hash")
    page.open(story(), "--comms", "pool")
    page.load(fragment)
    assert page.text("#details .full-name") == "walk"


def test_what_an_address_gets_wrong_is_named_and_the_rest_applies(page):
    page.open(story())
    page.load("#tab=<b>&ms=5-1&threads=1.1&zoom=x_y&event=%zz&__proto__=1&search=walk")
    assert page.text("#complaint").endswith(": tab=<b>, ms=5-1, threads=1.1, zoom=x_y, event=%zz, __proto__=1")
    assert (page.text("#selection"), page.text("#matches")) == ("5 samples, 1 ms", "40.00% in 1 place")
    page.click("#inverted")
    assert not page.find("#complaint").is_displayed()
