"""The web report of a flight recorder's dump."""

from exporting import story

ATTACHMENTS, TRIGGER = 200, 13


def test_a_trigger_is_named_and_selects_its_call(page):
    data = story()
    content = data.pack("QI", 1_500_000, 7) + b"\0"
    head = data.pack("IIQB", 1, TRIGGER, 4_500_000, 0) + b"<b>parse > 2ms\0"
    data.features[ATTACHMENTS] = head + data.pack("Q", len(content)) + content
    page.open(data)
    assert page.text("#triggers button") == "<b>parse > 2ms: 3.000 ms in thread 7"
    page.find("#triggers button").click()
    assert page.text("#selection").startswith("2 samples, 250 µs · 1 thread")
