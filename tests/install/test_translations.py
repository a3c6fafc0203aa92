"""The translations' tools and the programs, with a made-up language in a copy of the sources."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import oracle
import pytest

CHECKOUT = Path(__file__).parents[2]
FOREIGN = {"LANGUAGE": "ko", "LC_ALL": "ko_KR.UTF-8"}


def tool(tree, command):
    script = CHECKOUT / "po/translations.py"
    return subprocess.run([script, command], cwd=tree, capture_output=True, text=True)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """The sources, with a complete translation that puts a syllable before each text."""
    tree = tmp_path_factory.mktemp("sources")
    for folder in ("app", "core", "data"):
        (tree / folder).symlink_to(CHECKOUT / folder)
    (tree / "po").mkdir()
    (tree / "po/LINGUAS").write_text("# a comment\nko\n")
    assert tool(tree, "update").returncode == 0
    empty = subprocess.check_output(["msgcat", "--no-wrap", tree / "po/ko.po"], text=True)
    header, entries = empty.replace('"\n"', "").split("\n\n", 1)
    entries = re.sub(r' "(.*)"\n(msgstr\S*) ""', r' "\1"\n\2 "가\1"', entries)
    (tree / "po/ko.po").write_text(f"{header}\n\n{entries}")
    return tree


@pytest.fixture(scope="module")
def foreign(tree, programs):
    """Runs kernlens-cli from a build folder that has the translation."""
    folder = tree / "build/po/ko/LC_MESSAGES"
    folder.mkdir(parents=True)
    subprocess.run(["msgfmt", "-o", folder / "kernlens.mo", tree / "po/ko.po"], check=True)
    (tree / "build/app").mkdir()
    program = shutil.copy(programs / "kernlens-cli", tree / "build/app")

    def run(*arguments):
        # A link to any UTF-8 locale will do, and is much quicker than compiling one.
        env = os.environ | FOREIGN | {"LOCPATH": str(tree)}
        return subprocess.run([program, *arguments], env=env, capture_output=True, text=True)

    (tree / "ko_KR.UTF-8").symlink_to("/usr/lib/locale/C.utf8")
    return run


def test_each_text_of_a_filter_is_collected(tree, cli):
    collected = set(re.findall(r'^msgid "(.*)"', (tree / "po/ko.po").read_text(), re.MULTILINE))
    for each in json.loads(cli("filters", "--json").stdout)["filters"]:
        texts = [each["title"], each["summary"], *(param["label"] for param in each["params"])]
        if (CHECKOUT / f"data/filters/{each['id']}.mfg").exists():
            texts += [choice for param in each["params"] for choice in param.get("choices", [])]
        assert set(texts) <= collected
    assert {"Image Filter Studio", "MFG filter", "Whether the window is maximized"} <= collected


def test_people_read_their_language(foreign):
    assert "가Darkens the corners" in foreign("filters", "vignette").stdout
    assert "가Filter images" in foreign("apply", "--help").stdout
    assert "가There is no filter" in foreign("filters", "nothing", "--json").stderr
    Path("a.mfg").write_text("def result_u8 |x, y| { nothing }\n")
    assert "error: 가" in foreign("check", "a.mfg").stderr


def test_headings_line_up(foreign):
    table = foreign("bench", "--size", "9x9", "-b", "cpu").stdout.replace("가", "ga").splitlines()
    assert table[2].index("gadevice") == table[3].index("gaCPU")


@pytest.mark.parametrize(
    "command", ["filters", "devices", "bench --size 9x9 -b cpu -b reference", "classify a.png"]
)
def test_scripts_read_the_same_json(foreign, cli, command):
    oracle.write_png("a.png", oracle.noise(28, 28))
    arguments = [*command.split(), "--json"]
    english, other = (re.findall(r'".*"', run(*arguments).stdout) for run in (cli, foreign))
    assert english == other != []


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("", "", None),
        ('msgstr "가Vignette"', 'msgstr ""', "missing"),
        ('msgid "Vignette"', '#, fuzzy\nmsgid "Vignette"', "fuzzy"),
        ('msgid "Vignette"', 'msgid "Gone"\nmsgstr "가"\n\nmsgid "Vignette"', "stale"),
        ('"가a number from %g to %g"', '"가%s %g"', "format spec"),
        ('"가Vignette"', '"가%s"', "% that the original lacks"),
    ],
)
def test_check(tree, tmp_path, old, new, complaint):
    copy = shutil.copytree(tree, tmp_path / "copy", symlinks=True, ignore=lambda *_: ["build"])
    catalogue = copy / "po/ko.po"
    catalogue.write_text(catalogue.read_text().replace(old, new))
    result = tool(copy, "check")
    assert (result.returncode != 0) == (complaint is not None), result.stderr
    assert (complaint or "") in result.stderr
