"""The MFG examples in the manual compile and run, and the tutorial's do what it says."""

import re
import shlex
from pathlib import Path

import numpy as np
import oracle
import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def save(example):
    """Under the name in its first line."""
    path = Path(example.split()[1])
    path.write_text(example)
    return path


EXAMPLES = {
    f"{page.stem}-{number}": example
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, example in enumerate(blocks(page, "mfg"), 1)
}


@pytest.mark.parametrize("backend", ["cpu", pytest.param("opencl", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", EXAMPLES)
def test_example_runs(cli, name, backend):
    Path("example.mfg").write_text(EXAMPLES[name])
    image = oracle.noise(37, 23)
    oracle.write_png("in.png", image)

    for each in "reference", backend:
        run = cli("apply", "in.png", "-f", "example.mfg", "--backend", each, "-o", f"{each}.png")
        assert "warning" not in run.stderr

    expected = oracle.read_png("reference.png").astype(int)
    assert not np.array_equal(expected, image)
    assert np.abs(oracle.read_png(f"{backend}.png") - expected).max() <= 1


def test_tutorial(cli, no_drivers):
    photo = oracle.noise(53, 37)
    oracle.write_png("photo.png", photo)
    for example in blocks("docs/tutorial.md", "mfg"):
        save(example)

    printed = ""
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "kernlens-cli"
        printed += cli(*arguments, env=no_drivers).stdout
    cli("apply", "photo.png", "-f", "negative.mfg", "-o", "negative.png")

    assert (oracle.read_png("negative.png")[..., 3] == 0).all()
    assert np.array_equal(oracle.read_png("inverted.png"), photo ^ [255, 255, 255, 0])

    stored = np.linspace(0, 1, 256)
    light = np.where(stored < 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    halved = np.interp(light[photo[..., :3]] / 2, light, np.arange(256))
    assert np.abs(oracle.read_png("darker.png")[..., :3] - halved).max() < 1.05

    mean = oracle.box_blur(photo.astype(float), 7)
    assert np.array_equal(oracle.read_png("square.png"), np.rint(mean))
    assert np.array_equal(oracle.read_png("two-pass.png"), np.rint(mean))
    assert oracle.worst_error(oracle.read_png("finished.png"), mean) <= 1
    assert len(re.findall(r"kernel void", printed)) == 2


def test_tutorial_ends_at_the_bundled_blur(cli):
    oracle.write_png("in.png", oracle.noise(53, 37, 16, alpha=True))
    finished = save(blocks("docs/tutorial.md", "mfg")[-1])
    for name, output in (finished, "ours.png"), ("two-pass-blur", "bundled.png"):
        cli("apply", "in.png", "-f", f"{name}:width=9", "--backend", "cpu", "-o", output)
    assert np.array_equal(oracle.read_png("ours.png"), oracle.read_png("bundled.png"))


def test_tutorial_mistake_and_its_mending(cli):
    (example,) = blocks("docs/tutorial.md", "mfg-error")
    run = cli("check", save(example), status=1)
    assert re.search(r"^mistake\.mfg:[23]:\d+: error: .*u8", run.stdout + run.stderr, re.MULTILINE)

    formula = example.splitlines()[2].strip()
    cli("check", save(example.replace(formula, f"u8({formula})")))


def test_reference_states_the_compilers_limits():
    page = (ROOT / "docs/mfg.md").read_text()
    limits = re.findall(r"KL_MFG_MAX_\w+ = (\d+)", (ROOT / "core/mfg/limits.h").read_text())
    assert limits
    for limit in limits:
        assert re.search(rf"\| {int(limit):,}( bytes)? \|", page)
