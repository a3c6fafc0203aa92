"""kernlens-cli bench, filters, devices and help: what scripts and people read."""

import json
import shlex
import subprocess
from pathlib import Path

import oracle
import pytest

TIMES = {"upload_ms", "compute_ms", "download_ms", "total_ms", "resident_ms", "copy_ms"}
KEYS = TIMES | {"backend", "device", "kind", "interpreted", "max_difference"}
KEYS |= {"copy_gb_per_s", "kernels"}


def test_bench_compares_cpu_with_every_device(cli):
    devices = json.loads(cli("devices", "--json").stdout)["devices"]
    arguments = ["--size", "300x200", "-f", "gaussian-blur:width=25", "--runs", "2", "--json"]
    report = json.loads(cli("bench", *arguments).stdout)
    results = report.pop("results")
    assert report == {"width": 300, "height": 200, "runs": 2}
    assert [r["backend"] for r in results] == [d["backend"] for d in devices[1:]]
    for result in results:
        assert set(result) == KEYS
        assert result["max_difference"] <= 1
        assert (result["upload_ms"] > 0) == (result["backend"] != "cpu")
        parts = result["upload_ms"] + result["compute_ms"] + result["download_ms"]
        assert result["total_ms"] == pytest.approx(parts)


@pytest.mark.parametrize("filters", [[], ["-f", "box-blur"], ["-f", "rotate"], ["-f", "grayscale"]])
def test_bench_view(cli, filters):
    oracle.write_png("in.png", oracle.noise(90, 60, 16, alpha=True))
    report = cli("bench", "in.png", *filters, "--backend", "cpu", "--view", "64x48", "--json")
    (result,) = json.loads(report.stdout)["results"]
    assert set(result) == KEYS | {"drag_ms", "settle_ms"}
    assert 0 < result["drag_ms"] <= result["settle_ms"]


def test_bench_says_what_is_interpreted(cli):
    Path("a.mfg").write_text("def result_u8 |x, y| { input_u8(x, y).zyxw }\n")

    def bench(*arguments):
        arguments = ["--size", "9x9", "--backend", "cpu", *arguments]
        return cli("bench", *arguments, env={"KERNLENS_NATIVE": "0"}).stdout

    for name, interpreted in {"a.mfg": True, "flip": False}.items():
        assert json.loads(bench("-f", name, "--json"))["results"][0]["interpreted"] is interpreted
        assert (" (interpreted)\n" in bench("-f", name)) == interpreted


def test_bench_table(cli):
    lines = cli(
        "bench", "--size", "9x9", "-f", "flip", "--backend", "reference"
    ).stdout.splitlines()
    assert lines[2].split()[:5] == ["backend", "upload", "compute", "download", "total"]
    assert lines[3].startswith("reference")


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "a.png --size 9x9",
        "--size 9",
        "--size 0x9",
        "--size 9x9 --runs 0",
        "--size 9x9 --view x",
    ],
)
def test_bench_wrong_usage(cli, arguments):
    assert cli("bench", *arguments.split(), status=2).stdout == ""


def test_filters(cli):
    filters = {f["id"]: f for f in json.loads(cli("filters", "--json").stdout)["filters"]}
    core = {"box-blur", "gaussian-blur", "sharpen", "grayscale", "rotate", "flip", "resize"}
    assert core <= set(filters)
    width = filters["box-blur"]["params"][0]
    keys = ("id", "default", "min", "max", "slider_min", "slider_max")
    assert [width[key] for key in keys] == ["width", 5, 1, 1000, 2, 100]
    assert "90, 180, 270 (default 90)" in cli("filters", "rotate").stdout
    assert "box-blur" in cli("filters", "blur", status=2).stderr


def test_pocl_is_never_called_a_gpu(cli):
    devices = json.loads(cli("devices", "--json").stdout)["devices"]
    assert {d["kind"] for d in devices if "Portable" in d.get("platform", "")} == {"cpu"}


def test_devices_without_a_driver(cli, no_drivers):
    text = cli("devices", env=no_drivers).stdout
    assert "opencl:0" not in text
    assert "nvidia-opencl-icd" in text


def test_unknown_command(cli):
    assert "Choose from: apply, bench," in cli("aply", status=2).stderr
    assert "Commands:" in cli(status=2).stderr


@pytest.mark.parametrize("command", ["apply", "bench", "check", "filters", "devices"])
def test_examples_in_the_help_work(cli, programs, command):
    oracle.write_png("a.png", oracle.noise(40, 30))
    cli("apply", "a.png", "-o", "photo.jpg")
    cli("apply", "photo.jpg", "-o", "holiday/")
    with open("look.json", "w") as file:
        file.write('{"version": 1, "filters": [{"id": "flip"}]}')
    with open("glow.mfg", "w") as file:
        file.write("@param_pos at(POINTER)\n@param_f32v4 tint(COLOR_PICKER)\n")
        file.write("def result_u8 |x, y| { input_u8(x, y) }\n")
    examples = cli(command, "--help").stdout.split("Examples:")[1].strip().splitlines()
    assert examples
    for example in examples:
        small = example.strip().replace("6000x4000", "60x40")
        subprocess.run(f"{shlex.quote(str(programs))}/{small}", shell=True, check=True)
