"""Users' own filters on the command line: check, apply, filters and bench."""

import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import oracle
import pytest
from PIL import Image

IMAGE = oracle.noise(40, 30)
BENCH = ["bench", "--size", "9x9", "--view", "9x9", "--runs", "1", "--json"]

COPY = "def result_u8 |x, y| { input_u8(x, y) }\n"
PAINT = """# Paints it all over
@param_f32v4 tint(COLOR_PICKER, label="色", init=[0.0, 0.0, 1.0, 1.0])
def result_u8 |x, y| { u8(tint * 255.0 + 0.5) }
"""
PAPER = """@title $TITLE
@param_i32 tone(DROPDOWN, items=[$LIGHT, $DARK])
def sheet by load("sheet.png")
def result_u8 |x, y| { u8(i32(sheet(x % 4, y % 4)) - [tone, tone, tone, 0]) }
"""
WRONG = "# 縦\ndef result_u8 |x, y| { nothing }\n"
WIDGETS = {
    "integer": "@param_i32 p(SLIDER, min=1, max=9, init=1)",
    "number": "@param_f32 p(SLIDER, min=0.0, max=0.001, init=0.0)",
    "switch": "@param_i32 p(CHECKBOX, init=1)",
    "choice": '@param_i32 p(DROPDOWN, items=["a, b"])',
    "angle": "@param_f32 p(DIRECTION, init=-0.5)",
    "point": "@param_pos p(POINTER)",
    "color": "@param_f32v4 p(COLOR_PICKER)",
}


def kernel(body):
    return f"""__kernel void run(__global const uchar4 *src, __global uchar4 *dst, int w, int h)
{{
    if (get_global_id(0) >= w || get_global_id(1) >= h) return;
    {body}
}}
"""


BLUE_KERNEL = kernel("dst[get_global_id(1) * w + get_global_id(0)] = (uchar4)(0, 0, 77, 255);")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def assert_flat(path, color):
    with Image.open(path) as image:
        assert len(image.mode) == len(color)
        assert np.all(np.asarray(image) == color)


@pytest.fixture(autouse=True)
def surroundings(in_empty_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    oracle.write_png("a.png", IMAGE)


def test_check_points_at_the_error(cli):
    write("f.mfg", WRONG)
    result = cli("check", "f.mfg", "--emit", "opencl", status=1)
    first, line, caret = result.stderr.splitlines()
    assert first.startswith("f.mfg:2:24: error: ")
    assert caret.index("^") == line.index("nothing")
    assert result.stdout == ""
    assert (
        "f.mfg:2:24: error: "
        in cli("apply", "a.png", "-f", "f.mfg", "-o", "o.png", status=1).stderr
    )


def test_only_check_prints_warnings(cli):
    write("f.mfg", "let a = 1\n@param_i32 p(SLIDER)\nlet a = 2\n" + COPY)
    assert re.match(r"f\.mfg:3:\d+: warning: ", cli("check", "f.mfg").stderr)
    assert cli("apply", "a.png", "-f", "f.mfg", "-o", "o.png").stderr == ""


def test_check_of_mfg_loads_no_driver(cli):
    write("f.mfg", COPY)
    result = cli("check", "f.mfg", "--emit", "opencl", env={"LD_DEBUG": "files"})
    assert "kernel void" in result.stdout
    assert "libpocl" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [("", 2), ("a.mfg b.mfg", 2), ("a.png", 2), ("a.mfg --emit c", 2), ("missing.mfg", 1)],
)
def test_check_usage(cli, arguments, status):
    assert cli("check", *arguments.split(), status=status).stderr


def test_check_asks_the_driver(cli, no_drivers):
    write("k.cl", kernel("dst[0] = nothing;"))
    assert "k.cl:4:14: error: " in cli("check", "k.cl", status=1).stderr
    assert "no OpenCL driver" in cli("check", "k.cl", env=no_drivers).stderr


@pytest.mark.parametrize("name", ["a:b, c=d/e:f.MFG", os.fsdecode(b"caf\xe9.mfg")])
def test_odd_paths(cli, name):
    write(name, PAINT)
    cli("apply", "a.png", "-f", f"{name}:tint=#336699", "-o", "o.png")
    assert_flat("o.png", [0x33, 0x66, 0x99])
    assert (
        "#rrggbb"
        in cli(
            "apply", "a.png", "-f", f"{name}:tint=red", "--overwrite", "-o", "o.png", status=2
        ).stderr
    )


def test_recipe_moves_with_its_filters(cli):
    write("looks/filters/paint.mfg", PAINT)
    step = {"id": "filters/paint.mfg", "params": {"tint": "#10203080"}}
    write("looks/r.json", json.dumps({"version": 1, "filters": [step]}))
    shutil.move("looks", "elsewhere")
    cli("apply", "a.png", "--recipe", "elsewhere/r.json", "--overwrite", "-o", "o.png")
    assert_flat("o.png", [0x10, 0x20, 0x30, 0x80])


@pytest.mark.parametrize("name", ["紙/paper.mfg", "Paper.MAR"])
def test_project_with_texts_and_a_picture(cli, name):
    texts = {"en": {"TITLE": "Paper", "DARK": "Darker"}, "ja": {"TITLE": "紙", "DARK": "暗い"}}
    write("紙/strings.json", "\ufeff" + json.dumps(texts, indent=1).replace("\n", "\r\n"))
    write("紙/paper.mfg", PAPER)
    Image.new("RGB", (4, 4), (200, 100, 50)).save("紙/Sheet.PNG")
    with zipfile.ZipFile("Paper.MAR", "w", zipfile.ZIP_DEFLATED) as package:
        for path in Path("紙").iterdir():
            package.write(path)
    step = {"id": name, "params": {"tone": "Dark"}}
    write("r.json", json.dumps({"version": 1, "filters": [step]}))
    for language, title in (("de", "Paper"), ("ja", "紙")):
        env = {"LANGUAGE": language}
        (listed,) = json.loads(cli("filters", name, "--json", env=env).stdout)["filters"]
        assert listed["title"] == title
        cli("apply", "a.png", "--recipe", "r.json", "-o", f"{language}.png", env=env)
        assert_flat(f"{language}.png", [199, 99, 49])
    assert "Name the .mfg file" in cli("filters", "紙", status=2).stderr


def test_the_users_folder(cli):
    folder = Path("data/kernlens/filters").absolute()
    for name in ("Paint.mfg", "flip.mfg", "twin.mfg", "project/twin.mfg", ".hidden.mfg"):
        write(folder / name, PAINT)
    write(folder / "broken.mfg", WRONG)
    result = cli("filters", "--json")
    ids = [f["id"] for f in json.loads(result.stdout)["filters"] if f["category"] == "user"]
    assert ids == [
        f"{folder}/flip.mfg",
        "Paint",
        f"{folder}/project/twin.mfg",
        f"{folder}/twin.mfg",
    ]
    assert "broken.mfg:2:24: error: " in result.stderr
    assert "Paints it all over" in cli("filters", "paint").stdout
    assert "Give its path" in cli("filters", "twin", status=2).stderr
    assert ", Paint" in cli("filters", "pain", status=2).stderr
    cli("apply", "a.png", "-f", "paint", "-f", "flip:axis=vertical", "-o", "o.png")
    assert_flat("o.png", [255, 0, 0])


@pytest.mark.parametrize(
    ("kind", "default"),
    list(zip(WIDGETS, [1, 0, True, "0", -0.5, "0.5x0.5", "#ff0000"], strict=True)),
)
def test_every_type_is_described_and_dragged(cli, kind, default):
    write("f.mfg", f"{WIDGETS[kind]}\n{COPY}")
    (param,) = json.loads(cli("filters", "f.mfg", "--json").stdout)["filters"][0]["params"]
    assert (param["type"], param["default"]) == (kind, default)
    arguments = [*BENCH, "--backend", "cpu", "-f"]
    (result,) = json.loads(cli(*arguments, f"f.mfg:p={default}").stdout)["results"]
    assert result["max_difference"] == 0
    assert result["settle_ms"] > 0


def test_opencl_filter_chooses_its_backend(cli, no_drivers):
    write("k.cl", BLUE_KERNEL)
    apply = ["apply", "a.png", "-f", "k.cl", "-o", "o.png"]
    bench = [*BENCH, "-f", "k.cl"]
    for command in (apply, bench):
        assert "k.cl needs OpenCL" in cli(*command, env=no_drivers, status=1).stderr
        assert "the cpu backend cannot" in cli(*command, "--backend", "cpu", status=1).stderr
    assert not Path("o.png").exists()
    cli(*apply)
    assert_flat("o.png", [0, 0, 77])
    results = json.loads(cli(*bench).stdout)["results"]
    assert {(r["backend"][:6], r["max_difference"]) for r in results} == {("opencl", None)}


def test_crashing_kernel_leaves_the_old_file(cli):
    write("k.cl", kernel("*(volatile __global int *)(size_t)(w * 4) = 1;"))
    write("out/old.png", "old")
    assert cli("apply", "a.png", "-f", "k.cl", "--overwrite", "-o", "out/old.png", status=1).stderr
    assert os.listdir("out") == ["old.png"]
    assert Path("out/old.png").read_text() == "old"
