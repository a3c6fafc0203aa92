"""kernlens-cli apply: arguments, outputs, batches and failures."""

import json
import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest

IMAGE = oracle.noise(40, 30)


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    for name in ("a.png", "b.png"):
        oracle.write_png(name, IMAGE)


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-f gausian-blur", "Choose from: gaussian-blur, box-blur,"),
        ("-f sharpen:radius=3", "Choose from: width, amount, opacity"),
        ("-f box-blur:width=1001", "a whole number from 1 to 1000"),
        ("-f box-blur:width=2.5", "a whole number from 1 to 1000"),
        ("-f box-blur:width=", "a whole number from 1 to 1000"),
        ("-f sharpen:amount=nan", "a number from 0 to 5"),
        ("-f sharpen:amount=1,5", "decimals take a point"),
        ("-f rotate:angle=45", "90, 180, 270"),
        ("--backend gpu", "auto, reference, cpu, opencl, opencl:N"),
        ("--quality 0", "from 1 to 100"),
        ("--fast", "kernlens-cli apply --help"),
        ("-o out.psd", ".png, .jpg, .jpeg, .jpe, .jfif, .webp, .tif, .tiff, .bmp, .avif, .jxl"),
        ("-o out.gif", "GIF files can be read but not written"),
        ("-o ./a.png", "--in-place"),
        ("-o .", "--in-place"),
        ("b.png", "Several inputs"),
    ],
)
def test_wrong_usage(cli, arguments, message):
    result = cli("apply", "a.png", "-o", "out.png", *arguments.split(), status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert files() == ["a.png", "b.png"]


def test_filters_run_in_order_after_the_recipe(cli):
    steps = [{"id": "rotate"}, {"id": "grayscale", "enabled": False}]
    Path("r.json").write_text(json.dumps({"version": 1, "filters": steps}))
    cli("apply", "a.png", "-f", " Flip : Axis = Vertical", "--recipe", "r.json", "-o", "out.png")
    assert np.array_equal(oracle.read("out.png"), np.flipud(np.rot90(IMAGE, -1)))


def test_bad_recipe_is_a_failed_file(cli):
    Path("r.json").write_text('{"version": 1, "filters": [{"id": "blur"}]}')
    result = cli("apply", "a.png", "--recipe", "r.json", "-o", "out.png", status=1)
    assert "r.json: Filter 1: There is no filter" in result.stderr


@pytest.mark.parametrize(
    ("output", "made"),
    [("out/", ["out/a.png", "out/b.png"]), ("x/{name}-2.JPG", ["x/a-2.JPG", "x/b-2.JPG"])],
)
def test_batch_goes_on_past_a_bad_file(cli, output, made):
    Path("bad.png").write_text("no image")
    result = cli("apply", "a.png", "bad.png", "gone.png", "b.png", "-o", output, status=1)
    assert files() == ["a.png", "b.png", "bad.png", *made]
    assert "bad.png: Not a PNG" in result.stderr
    assert "gone.png" in result.stderr
    assert "2 files of 4 failed" in result.stderr
    assert "\r" not in result.stderr


def test_odd_names(cli):
    names = ["-x.png", "사진, 1.png", os.fsdecode(b"caf\xe9.png"), "{name}.png"]
    for name in names:
        oracle.write_png(name, IMAGE)
    cli("apply", "-o", "out/{name}.bmp", "--", *names)
    assert sorted(os.listdir("out")) == sorted(name[:-3] + "bmp" for name in names)


def test_in_place_keeps_links_and_permissions(cli):
    os.chmod("a.png", 0o640)
    os.symlink("a.png", "link.png")
    cli("apply", "link.png", "-f", "flip", "--in-place")
    assert np.array_equal(oracle.read("a.png"), np.fliplr(IMAGE))
    assert os.path.islink("link.png")
    assert os.stat("a.png").st_mode & 0o777 == 0o640


def test_no_input_is_lost_to_another(cli):
    os.rename("b.png", "a-2.png")
    result = cli("apply", "a.png", "a-2.png", "-o", "{name}-2.png", "--in-place", status=2)
    assert "result of another" in result.stderr


@pytest.mark.parametrize("name", ["old.png", "old.jpg", "old.bmp"])
def test_failed_write_leaves_the_old_file(cli, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path(name).write_text("old")
    result = cli(
        "apply",
        "a.png",
        "-f",
        "resize:percent=800",
        "--overwrite",
        "-o",
        name,
        status=1,
        preexec_fn=limit,
    )
    assert f"{name}: File too large" in result.stderr
    assert Path(name).read_text() == "old"
    assert files() == ["a.png", "b.png", name]


def test_without_a_driver(cli, no_drivers):
    cli("apply", "a.png", "-f", "flip", "-o", "auto.png", env=no_drivers)
    result = cli("apply", "a.png", "--backend", "opencl", "-o", "cl.png", env=no_drivers, status=1)
    assert "pocl-opencl-icd" in result.stderr
    assert files() == ["a.png", "auto.png", "b.png"]


@pytest.mark.parametrize(("backend", "loads"), [("cpu", False), ("auto", False), ("opencl", True)])
def test_only_opencl_loads_a_driver(cli, backend, loads):
    arguments = ["apply", "a.png", "-f", "flip", "--backend", backend, "-o", "out.png"]
    log = cli(*arguments, env={"LD_DEBUG": "files"}).stderr
    assert ("libpocl" in log) == loads


def test_progress_bar_on_a_terminal(programs):
    ours, theirs = pty.openpty()
    command = [programs / "kernlens-cli", "apply", "a.png", "b.png", "-o", "out/"]
    with subprocess.Popen(command, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError):  # how a terminal says that it has ended
            while True:
                shown += os.read(ours, 4096)
    assert process.returncode == 0
    assert b"[                        ]   0%  1/2  a.png" in shown
    assert re.search(rb"\[#{12}[# ]{12}\] +\d+%  2/2  b.png", shown)
    percents = [int(number) for number in re.findall(rb"(\d+)%", shown)]
    assert percents == sorted(percents)
    assert shown.endswith(b"\r\033[K")
