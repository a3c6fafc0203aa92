"""The commands against a driver that fails."""

import json
import os
import select
import subprocess
import time
from pathlib import Path

import numpy as np
import oracle
import pytest
from faulty_icd import FaultyDriver
from PIL import Image

MODEL = Path(__file__).parents[2] / "data/models/digits.onnx"
KERNEL = "__kernel void idle(__global const uchar4 *src, __global uchar4 *dst, int w, int h) {}"

# Slow enough on the CPU that auto starts a GPU. It inverts, so filtering twice would show.
SLOW_INVERT = """
def result_u8 |x, y| {
  let sum = rsum(0..<%d) |i| { (i ^ x ^ y) %% 7 }
  let [b, g, r, a] = input_u8(x, y)
  u8[255 - b, 255 - g, 255 - r, 255 - ifel(sum < 0, 1, 0)]
}
"""


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.fixture
def driver(programs, tmp_path_factory):
    oracle.write_png("a.png", oracle.noise(40, 30))
    np.save("a.npy", np.zeros((1, 1, 28, 28), np.float32))
    Path("k.cl").write_text(KERNEL)
    return FaultyDriver(programs, tmp_path_factory.mktemp("driver"))


COMMANDS = {
    "apply": ["apply", "a.png", "-f", "box-blur", "--overwrite", "-o", "out.png"],
    "bench": ["bench", "a.png", "-f", "flip", "--runs", "1", "--view", "64x64"],
    "classify": ["classify", "a.png"],
    "infer": ["infer", MODEL, "a.npy", "-o", "out.npy"],
}


def test_cpu_loads_no_driver(cli, driver):
    Path("f.mfg").write_text(SLOW_INVERT % 1)
    for command in COMMANDS.values():
        cli(*command, "--backend", "cpu", env=driver.env())
    cli("filters", env=driver.env())
    cli("check", "f.mfg", env=driver.env())
    assert driver.count("load") == 0
    assert "GPU  Test GPU" in cli("devices", env=driver.env()).stdout
    assert driver.count("load") == 1


@pytest.mark.parametrize(
    ("command", "fault", "words"),
    [
        *((command, "platform:abort", "crashed while it was starting") for command in COMMANDS),
        ("apply", "platform:exit", "crashed while it was starting"),
        ("apply", "platform:hang", "stopped responding while it was starting"),
        ("apply", "devices:error", "No OpenCL device was found"),
        slow("apply", "build:error", "told to fail"),
        slow("apply", "build:abort", "crashed while it was compiling"),
        slow("apply", "alloc:error", "Test GPU ran out of memory"),
        *(slow(command, "wait:error", "Test GPU was lost") for command in COMMANDS),
        *(slow(command, "launch:abort", "The OpenCL driver crashed") for command in COMMANDS),
        *(slow(command, "wait:hang", "stopped responding") for command in COMMANDS),
    ],
)
def test_named_device_never_falls_back(cli, driver, command, fault, words):
    Path("out.png").write_text("old")
    before = sorted(os.listdir())
    result = cli(*COMMANDS[command], "--backend", "opencl", env=driver.env(fault), status=1)
    assert words in result.stderr
    assert "Using the CPU" not in result.stderr
    assert sorted(os.listdir()) == before
    assert Path("out.png").read_text() == "old"


def test_opencl_filter_has_no_cpu_to_go_to(cli, driver):
    for command in (["check", "k.cl"], ["apply", "a.png", "-f", "k.cl", "-o", "out.png"]):
        result = cli(*command, env=driver.env("devices:abort"), status=1)
        assert result.stderr.count("\n") == 1
        assert "crashed while it was starting" in result.stderr


def start_batch(programs, env, *arguments):
    """Inverts files, interpreted on one core, so slowly that auto wants a GPU."""
    names = [f"{i}.png" for i in range(3)]
    for name in names:
        Image.new("RGB", (128, 128), (10, 20, 30)).save(name)
    Path("slow.mfg").write_text(SLOW_INVERT % 1000)
    command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), programs / "kernlens-cli"]
    command += ["apply", *names, *arguments, "-f", "slow.mfg"]
    env = os.environ | env | {"KERNLENS_NATIVE": "0"}
    return names, subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["platform:abort", "platform:hang"])
def test_auto_finishes_on_the_cpu(programs, driver, fault):
    # However quick the CPU is, the batch cannot end before the driver has been given up.
    os.mkfifo("last.png")
    names, process = start_batch(programs, driver.env(fault), "last.png", "-o", "out/")
    has_spoken = select.select([process.stderr], [], [], 60)[0]
    assert process.poll() is None, process.stderr.read()
    Path("last.png").write_bytes(Path(names[0]).read_bytes())
    message = process.communicate(timeout=300)[1]
    assert has_spoken and process.returncode == 0, message
    assert message.count("Using the CPU instead: The OpenCL driver") == 1
    assert driver.count("load") == 1
    results = [Image.open(f"out/{name}") for name in [*names, "last.png"]]
    assert {result.getpixel((5, 5))[:3] for result in results} == {(245, 235, 225)}


def test_crash_in_mid_batch_filters_no_file_twice(programs, driver):
    # The driver waits to be armed, and then aborts.
    names, process = start_batch(programs, driver.env("platform:ambush", armed=False), "--in-place")
    old = {os.stat(name).st_ino for name in names}
    while process.poll() is None and old == {os.stat(name).st_ino for name in names}:
        time.sleep(0.005)
    driver.arm()
    message = process.communicate(timeout=300)[1]
    assert process.returncode == 0, message
    assert "Using the CPU instead: The OpenCL driver crashed" in message
    assert {Image.open(name).getpixel((5, 5))[:3] for name in names} == {(245, 235, 225)}


@pytest.mark.parametrize(
    ("fault", "words"),
    [("devices:abort", "crashed while it was"), slow("platform:hang", "stopped responding")],
)
def test_devices_survives_the_driver(cli, driver, fault, words):
    text = cli("devices", env=driver.env(fault)).stdout
    assert words in text
    assert "faulty.icd" in text
    report = json.loads(cli("devices", "--json", env=driver.env(fault)).stdout)
    assert [device["backend"] for device in report["devices"]] == ["reference", "cpu"]
    assert report["driver_failed"] is True


def test_devices_names_a_missing_library(cli, driver):
    (driver.folder / "gone.icd").write_text("libgone.so.1\n")
    assert "gone.icd cannot be loaded (libgone.so.1:" in cli("devices", env=driver.env()).stdout
    report = json.loads(cli("devices", "--json", env=driver.env()).stdout)
    assert [entry["loads"] for entry in report["drivers"]] == [True, False]
    assert report["devices"][2]["device"] == "Test GPU"
    assert report["driver_failed"] is False


def test_an_outdated_device_is_left_out_with_the_reason(cli, driver):
    env = driver.env("language:old")
    report = json.loads(cli("devices", "--json", env=env).stdout)
    assert [device["backend"] for device in report["devices"]] == ["reference", "cpu"]
    assert [device["language"] for device in report["outdated"]] == ["OpenCL C 1.1"]
    assert "Test GPU is not used" in cli("devices", env=env).stdout
    said = cli(*COMMANDS["apply"], "--backend", "opencl", env=env, status=1).stderr
    assert "offers OpenCL C 1.1" in said and "needs OpenCL C 1.2" in said


@pytest.mark.slow
def test_kernels_that_get_smaller_groups_than_the_device_has(cli, driver):
    blur = ["apply", "a.png", "-f", "box-blur", "-f", "gaussian-blur", "-o"]
    cli(*blur, "small.png", "--backend", "opencl", env=driver.env("groups:small"))
    cli(*blur, "usual.png", "--backend", "opencl")
    assert Path("small.png").read_bytes() == Path("usual.png").read_bytes()


def test_auto_passes_over_a_slow_gpu(cli, driver):
    """Each of its launches takes half a second."""
    bench = ["bench", "--size", "8x8", "-f", "flip", "--runs", "1", "--json", "--backend", "auto"]
    env = driver.env("launch:slow") | {"KERNLENS_PREFER_GPU": ""}
    assert [each["backend"] for each in json.loads(cli(*bench, env=env).stdout)["results"]] == [
        "cpu"
    ]
    assert driver.count("launch") > 0
    (result,) = json.loads(cli(*bench, env=driver.env()).stdout)["results"]
    parts = result["upload_ms"] + result["compute_ms"] + result["download_ms"]
    assert result["kind"] == "gpu" and result["total_ms"] == pytest.approx(parts)


@pytest.mark.parametrize("own", [None, "", "zink"])
def test_rusticl_is_enabled_unless_the_user_has_chosen(cli, driver, monkeypatch, own):
    monkeypatch.delenv("RUSTICL_ENABLE", raising=False)
    cli("devices", env=driver.env() | ({} if own is None else {"RUSTICL_ENABLE": own}))
    assert driver.count("radeonsi") == (own is None)
