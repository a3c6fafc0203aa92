"""The real window against a driver that fails, and against a random user."""

import os
import random
import time

import numpy as np
import pytest
from driver import wait_for, xdotool
from faulty_icd import FaultyDriver
from PIL import Image
from test_editing import PHOTO, blurred, shows

slow = pytest.mark.slow
ARGUMENTS = ("photo.png", "-f", "gaussian-blur:width=2")


@pytest.fixture
def driver(programs, tmp_path_factory):
    Image.fromarray(PHOTO).save("photo.png")
    return FaultyDriver(programs, tmp_path_factory.mktemp("driver"))


def reason(window):
    """What the strip says of the failure, which outlasts the toast."""
    hint = "Your work is safe. To try the device again, choose it under Compare Speed."
    window.click("Device Failed", "label")
    window.wait_for_text(hint)
    text = window.wait_for_text("Using the CPU instead")
    xdotool("key", "Escape")
    wait_for(lambda: hint not in window.texts(), "the popover to close")
    return text


def assert_on_the_cpu(window, driver, words, width):
    assert words in reason(window)
    wait_for(lambda: shows(window, blurred(width)), "the right picture")
    wait_for(lambda: "CPU" in window.texts() and "Test GPU" not in window.texts(), "the CPU's name")
    assert driver.count("load") == 1


@pytest.mark.parametrize(
    ("backend", "fault", "words"),
    [
        ("opencl", "platform:abort", "crashed while it was starting"),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                ("opencl", "platform:error", "No OpenCL device was found"),
                ("opencl", "devices:error", "No OpenCL device was found"),
                ("opencl", "platform:hang", "stopped responding"),
                ("opencl", "build:error", "told to fail"),
                ("opencl", "alloc:error", "ran out of memory"),
                ("auto", "platform:abort", "crashed while it was starting"),
                ("auto", "platform:hang", "stopped responding"),
                ("auto", "build:error", "told to fail"),
            ]
        ),
    ],
)
def test_device_fails_at_the_start(start, driver, backend, fault, words):
    window = start(*ARGUMENTS, "--backend", backend, env=driver.env(fault))
    assert_on_the_cpu(window, driver, words, 2)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("launch:abort", "The OpenCL driver crashed"),
        pytest.param("wait:error", "Test GPU was lost", marks=slow),
        pytest.param("wait:hang", "stopped responding", marks=slow),
    ],
)
def test_device_is_lost_and_the_work_is_not(start, driver, fault, words):
    window = start(*ARGUMENTS, env=driver.env(fault, armed=False), until="Test GPU")
    driver.arm()
    window.enter("Width", "9")
    assert_on_the_cpu(window, driver, words, 9)
    window.activate("Undo")
    wait_for(lambda: shows(window, blurred(2)), "the first blur")


@slow
def test_damaged_and_stale_cache(start, driver):
    def run(fault, until):
        start(*ARGUMENTS, "--backend", "opencl", env=driver.env(fault), until=until).kill()

    run("", "Test GPU")
    (entry,) = (driver.folder / "cache/kernlens/programs").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    run("", "Test GPU")
    run("binary:error", "Test GPU")
    run("binary:abort", "Device Failed")
    run("binary:abort", "Test GPU")
    assert (driver.count("source"), driver.count("binary")) == (4, 2)


@slow
def test_export_moves_to_the_cpu(start, driver):
    env = driver.env("launch:abort", armed=False)
    window = start(*ARGUMENTS, "--backend", "opencl", env=env, until="Test GPU")
    wait_for(lambda: shows(window, blurred(2)), "the picture")
    driver.arm()
    window.export("out.png")
    wait_for(lambda: os.path.exists("out.png"), "the export")
    # The preview may meet the fault too, as the export's bar takes some of its room.
    assert driver.count("load") == 2 and driver.count("fault") in (1, 2)
    assert np.abs(np.array(Image.open("out.png"))[..., :3] - blurred(2)[..., :3]).max() < 1.5


@slow
def test_digits_move_to_the_cpu(start, driver):
    env = driver.env("platform:abort")
    window = start("--page", "digits", "--backend", "opencl", env=env, until=" ms")
    assert "crashed while it was starting" in reason(window)
    assert "CPU" in window.texts()


@slow
def test_cpu_loads_no_driver_until_the_comparison(start, driver):
    window = start(*ARGUMENTS, "--backend", "cpu", env=driver.env("devices:abort"))
    window.export("out.png")
    wait_for(lambda: os.path.exists("out.png"), "the export")
    xdotool("key", "alt+2")
    window.wait_for_text("No prediction")
    xdotool("key", "alt+1")
    assert driver.count("load") == 0
    xdotool("key", "F9")
    window.wait_for_text("crashed while it was starting")
    window.wait_for_text("No transfers")
    assert driver.count("load") == 1


@slow
def test_random_actions(start, driver):
    """Keys and sliders, faster than frames come. GTK's warnings are fatal."""
    window = start(*ARGUMENTS, env=driver.env(), until="Test GPU")
    keys = [f"ctrl+{key}" for key in ("z", "y", "plus", "minus", 0, 1, "b")] + ["F9", "alt+2"]
    choices = random.Random(1)
    pressed = []
    for _ in range(400):
        if choices.random() < 0.5:
            width = choices.randint(2, 100)
            wait_for(lambda w=width: set_width(window, w))
        else:
            pressed.append(choices.choice(keys))
            xdotool("key", pressed[-1], "alt+1")
        time.sleep(choices.choice([0, 0, 0.02]))
    xdotool("key", *(key for key in ("ctrl+b", "F9") if pressed.count(key) % 2), "ctrl+0")
    window.enter("Width", "7")
    wait_for(lambda: shows(window, blurred(7)), "the right picture")
    wait_for(lambda: len(window.helpers()) <= 2, "the other helpers to end")
    assert "Device Failed" not in window.texts()


def set_width(window, width):
    window.find("Width", "spin button").set_current_value(width)
    return True


def test_auto_goes_back_from_a_slow_gpu(start, driver):
    """Each of its launches takes half a second."""
    window = start(*ARGUMENTS, env=driver.env("launch:slow") | {"KERNLENS_PREFER_GPU": ""})
    wait_for(lambda: driver.count("fault") > 0, "the GPU's trial")
    launches = []
    for width in 3, 4, 5:
        window.enter("Width", str(width))
        wait_for(lambda width=width: shows(window, blurred(width)), "the right picture")
        launches.append(driver.count("launch"))
    assert launches[1] == launches[2]
    assert not {"Test GPU", "Device Failed"} & set(window.texts())
