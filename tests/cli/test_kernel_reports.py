"""What the command line tells of single kernels: times, work-groups, prints and warnings."""

import json
import subprocess
from pathlib import Path

import oracle
import pytest

TWO_PASSES = """@bounds(input_u8.extent(0), input_u8.extent(1))
def swapped |x, y| { input_u8(x, y).zyxw }
@print_expr(input_u8.extent())
def result_u8 |x, y| { swapped(x, y).yyxw }
"""
KERNEL = """{before}
void paint(global const uchar4 *src, global uchar4 *dst, int width, int height)
{{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x >= width || y >= height) return;
    dst[i] = src[i].zyxw;
    {more}
}}
"""
TILED = "#define SIDE 8\nkernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))"


def write_kernel(before="kernel", more=""):
    Path("k.cl").write_text(KERNEL.format(before=before, more=more))


@pytest.fixture
def bench(cli):
    def run(*arguments, backend="opencl"):
        return cli("bench", "--size", "40x24", "--runs", "1", "-b", backend, *arguments)

    return run


def result_of(done):
    (result,) = json.loads(done.stdout)["results"]
    return result


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_each_kernel_and_each_builtin_filter(bench, backend):
    Path("two.mfg").write_text(TWO_PASSES)
    done = bench("-f", "flip", "-f", "two.mfg", "--json", backend=backend)
    result = result_of(done)
    flip, *own = result["kernels"]
    assert [(k["filter"], k["name"]) for k in result["kernels"]] == [
        ("flip", "flip"),
        ("two.mfg", "swapped"),
        ("two.mfg", "result_u8"),
    ]
    assert (flip["bytes"], flip["group"]) == (40 * 24 * 8, None)
    assert all(bool(kernel["group"]) == (backend == "opencl") for kernel in own)
    for kernel in result["kernels"]:
        assert kernel["gb_per_s"] == pytest.approx(kernel["bytes"] / kernel["ms"] / 1e6)
    assert result["copy_gb_per_s"] == pytest.approx(40 * 24 * 8 / result["copy_ms"] / 1e6)
    assert done.stderr.count("two.mfg: input_u8.extent() = [40, 24]\n") == 1


def test_any_group_gives_the_same_picture(bench):
    write_kernel()
    result = result_of(bench("-f", "k.cl", "--group", "4x2", "--group", "4096x4096", "--json"))
    (tried,) = result["groups"]
    assert tried["group"] == tried["kernels"][0]["group"] == [4, 2]
    assert tried["max_difference"] == 0


def test_a_defined_group_is_varied_in_a_copy(bench):
    write_kernel(TILED, "dst[i].x = 10 * get_local_size(0);")
    text = Path("k.cl").read_text()
    arguments = "-f", "k.cl", "--group", "2x2", "--group", "4x2", "--group", "8x8"
    result = result_of(bench(*arguments, "--json"))
    assert result["kernels"][0]["group"] == [8, 8]
    tries = [(each["kernels"][0]["group"], each["max_difference"]) for each in result["groups"]]
    assert tries == [([2, 2], 60), ([8, 8], 0)]
    assert Path("k.cl").read_text() == text

    lines = bench(*arguments).stdout.splitlines()
    assert [line.split()[0] for line in lines if line.endswith("#")] == ["2x2", "8x8"]
    assert lines[-1] == "  2x2: The picture changes, by up to 60 of 255 levels."


def test_a_group_that_is_fixed_or_too_large(bench):
    write_kernel(TILED.replace("SIDE, SIDE", "8, 8"))
    assert "It takes none of the other work-groups" in bench("-f", "k.cl", "--group", "2x2").stdout
    write_kernel(TILED)
    (tried,) = result_of(bench("-f", "k.cl", "--group", "512x512", "--json"))["groups"]
    assert "512" in tried["error"]


@pytest.mark.slow
def test_usual_groups(bench):
    Path("two.mfg").write_text(TWO_PASSES)
    tries = result_of(bench("-f", "two.mfg", "--groups", "--json"))["groups"]
    assert [w * h for w, h in (each["group"] for each in tries)][:5] == [4, 8, 16, 32, 64]
    assert all(each["max_difference"] == 0 for each in tries)


def test_prints_do_not_spoil_a_piped_picture(cli, programs):
    oracle.write_png("in.png", oracle.noise(9, 7))
    Path("two.mfg").write_text(TWO_PASSES)
    write_kernel(more='if (i == 0) printf("width %d\\n", width);')
    arguments = ["apply", "in.png", "-f", "k.cl", "-f", "two.mfg", "-o"]
    piped = subprocess.run([programs / "kernlens-cli", *arguments, "-"], capture_output=True)
    assert cli(*arguments, "out.png").stdout == "width 9\n"
    assert piped.stdout == Path("out.png").read_bytes()
    assert b"width 9\n" in piped.stderr
    assert b"input_u8.extent() = [9, 7]\n" in piped.stderr


@pytest.mark.parametrize("command", [["apply", "-o", "out/"], ["bench", "--runs", "2", "--json"]])
def test_a_warning_is_said_once(cli, command):
    oracle.write_png("a.png", oracle.noise(40, 24))
    oracle.write_png("b.png", oracle.noise(40, 24))
    Path("k.cl").write_text(KERNEL.format(before="kernel", more="").replace("height) r", "12) r"))
    inputs = ["a.png", "b.png"] if command[0] == "apply" else ["a.png", "-b", "opencl"]
    (line,) = cli(*command, *inputs, "-f", "k.cl").stderr.splitlines()
    assert line.startswith("kernlens-cli: k.cl: ")
    assert "“paint”" in line
