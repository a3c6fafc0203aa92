"""Bash completion, through keys pressed in an interactive shell."""

import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "data/kernlens.bash"
LIBRARY = Path("/usr/share/bash-completion/bash_completion")
INSERT_ALL = "\x1b*"
FILTER = """@param_i32 tone(DROPDOWN, items=["Very Dark", "Light"])
def result_u8 |x, y| { input_u8(x, y) }
"""


@pytest.fixture
def press(programs, tmp_path):
    """Types a line, and returns the arguments that the program would then get."""
    for name in ["My Photo.JPG", "my look.json", "q dir/it's $(fine).mfg", "notes.txt"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(FILTER)
    own = tmp_path / ".data/kernlens/filters"
    own.mkdir(parents=True)
    (own / "Soft Glow.mfg").write_text(FILTER)
    (own / "노을.mfg").write_text(FILTER)
    env = os.environ | {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "XDG_DATA_HOME": str(tmp_path / ".data"),
        "INPUTRC": os.devnull,
        "BASH_COMPLETION_COMPAT_DIR": os.devnull,
    }

    def run(keys):
        typed = f"source {LIBRARY}; source '{SCRIPT}'\n{keys}\x01printf '%s\\n' \n"
        shell = subprocess.run(
            ["bash", "--norc", "-i"],
            input=typed,
            capture_output=True,
            text=True,
            env=env,
            start_new_session=True,
            check=True,
        )
        return shell.stdout.splitlines()[1:]

    return run


@pytest.mark.parametrize(
    ("keys", "last"),
    [
        ("cla\t", "classify"),
        ("--v\t", "--version"),
        ("apply --strip\t", "--strip-metadata"),
        ("apply --in-place My\t", "My Photo.JPG"),
        ("apply --quality My\t", "My"),
        ("apply --recipe=m\t", "--recipe=my look.json"),
        ("apply -b ref\t", "reference"),
        ("apply -f gau\t:w\t", "gaussian-blur:width="),
        ("apply --filter=sharpen:width=2,a\t", "--filter=sharpen:width=2,amount="),
        ("apply -f flip:axis=v\t", "flip:axis=vertical"),
        ("apply -f edges:paper=t\t", "edges:paper=true"),
        ("apply -f sof\t:t\tv\t", "Soft Glow:tone=Very Dark"),
        ("apply -f 'Soft Glow:tone=V\t", "Soft Glow:tone=Very Dark"),
        ("apply -f 노\t", "노을"),
        ("apply -f q\t\t:to\t", "q dir/it's $(fine).mfg:tone="),
        ('apply -f "q dir/i\t', "q dir/it's $(fine).mfg"),
        ("apply -f 'q dir/i\t", "q dir/it's $(fine).mfg"),
        ("apply -f ~/q\t\t:tone=L\t", "{home}/q dir/it's $(fine).mfg:tone=Light"),
        ("apply -f invert --mask ell\t:co\ts\t", "ellipse:combine=subtract"),
        ("apply -f invert --blend so\t", "soft-light"),
        ("classify --input-range m\t", "mnist"),
        ("filters vig\t", "vignette"),
    ],
)
def test_tab(press, tmp_path, keys, last):
    assert press("kernlens-cli " + keys)[-1] == last.format(home=tmp_path)


def test_offers_only_what_fits(press):
    assert press("kernlens-cli apply no\t") == ["apply", "no"]
    assert set(press(f"kernlens-cli devices -{INSERT_ALL}")) == {"devices", "--help", "--json"}
    assert press("kernlens-cli apply -f flip:axis=vertical,\t")[-1] == "flip:axis=vertical,opacity="


def test_devices(press):
    assert press(f"kernlens-cli bench -b opencl:{INSERT_ALL}")[2] == "opencl:0"


def test_window(press, programs):
    if not (programs / "kernlens").exists():
        pytest.skip("built without the window")
    keys = "kernlens --pa\td\t-f box\t My\t"
    assert press(keys) == ["--page", "digits", "-f", "box-blur", "My Photo.JPG"]
