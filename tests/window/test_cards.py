"""What a card hides and tells, and how its sliders and fields look and move."""

import numpy as np
import pytest
from driver import screen, wait_for, xdotool
from picture import open_mix, save_photo


@pytest.fixture(autouse=True)
def photo():
    save_photo()


def on_slider(window, name, across, above=0):
    x, y = window.point(window.find(name, "slider"), across)
    return screen(x, y - above, 1, 1)[0, 0].astype(int)


def test_cards_collapse_and_tell_what_is_mixed(start):
    mixed = ["-f", "exposure:opacity=0.5", "--blend", "multiply", "--mask", "ellipse"]
    window = start("photo.png", *mixed, "-f", "box-blur:opacity=0.25")
    window.wait_for_text("Opacity: 25%")
    assert "50% · Multiply · Ellipse" in window.texts() and "Opacity" not in window.texts()
    open_mix(window)
    window.enter("Opacity", "100")
    window.wait_for_text("Multiply · Ellipse")
    window.click("Remove Mask")
    wait_for(lambda: not any("Ellipse" in text for text in window.texts()), "no mask")

    window.click("Exposure", "label")
    wait_for(lambda: "Stops" not in window.texts(), "the card to collapse")
    assert "Width" in window.texts()
    window.click("Expand Exposure")
    window.wait_for_text("Stops")
    window.open_popover("All Filters", "Collapse All")
    xdotool("key", "c")
    wait_for(lambda: not window.widgets("slider"), "both cards to collapse")


@pytest.mark.slow
def test_a_collapsed_card_has_no_ring(start):
    window = start("photo.png", "-f", "flip", "-f", "vignette")

    def has_ring():
        return any(widget.get_name() == "Vignette: Center" for widget in window.widgets())

    wait_for(has_ring, "a ring")
    window.click("Collapse Vignette")
    wait_for(lambda: not has_ring(), "the ring to go")
    window.click("Expand Vignette")
    wait_for(has_ring, "the ring to be back")


def test_sliders_and_fields(start):
    window = start("photo.png", "-f", "white-balance:temperature=50", "-f", "gaussian-blur")
    cool, warm = (on_slider(window, "Temperature", across) for across in (0.1, 0.92))
    assert cool[2] - cool[0] > 80 and warm[0] - warm[2] > 80
    mark, beside = (on_slider(window, "Temperature", across, 5) for across in (0.5, 0.4))
    assert np.abs(mark - beside).min() > 50
    x, y = window.point(window.find("Temperature", "slider"))
    window.click_at(x + 1, y)
    window.wait_for_value("Temperature", 0)

    slider = window.find("Width", "slider")
    window.click_at(*window.point(slider))
    wait_for(lambda: 18 < window.value("Width") < 28, "a short length in the middle")
    width = window.value("Width")
    xdotool("key", "Right")
    window.wait_for_value("Width", width + 1)
    assert slider.get_current_value() == width + 1
    for key, end in {"End": 100, "Home": 2}.items():
        xdotool("key", key)
        window.wait_for_value("Width", end)
    slider.set_current_value(40)
    window.wait_for_value("Width", 40)

    field = window.find("Tint", "spin button")
    usual = window.bounds(field)[2]
    window.enter("Tint", "-50.794")
    wait_for(lambda: window.bounds(field)[2] >= usual + 3 * 6, "room for three more characters")
