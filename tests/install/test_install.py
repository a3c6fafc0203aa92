"""What "meson install" puts in place, and that the manual pages match the programs."""

import configparser
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import oracle
import pytest

APP_ID = "org.kernlens.Kernlens"
MANUALS = Path(__file__).parents[2] / "data/man"


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def options_in_help(text):
    found = re.findall(r"^  (?:(-.), )?(--[\w-]+)(=?)", text, re.MULTILINE)
    return set(found) - {("-h", "--help", "")}


def options_in_manual(text):
    tags = re.findall(r"^\.TP\n\.BR? (-.*)", text.replace("\\-", "-"), re.MULTILINE)
    return options_in_help(
        "\n".join("  " + tag.replace(' ", "', ",").replace(" =", "=") for tag in tags)
    )


@pytest.fixture(scope="module")
def window(programs):
    if not (programs / "kernlens").exists():
        pytest.skip("built without the window")
    return programs / "kernlens"


@pytest.fixture(scope="module")
def prefix(programs, window, tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    output_of("meson", "install", "-C", programs.parent, "--no-rebuild", "--destdir", stage)
    (program,) = stage.glob("**/bin/kernlens")
    return program.parents[1]


def test_manual_has_each_command_and_option(cli):
    commands = re.findall(r"^  ([a-z]+) ", cli("--help").stdout, re.MULTILINE)
    sections = (MANUALS / "kernlens-cli.1").read_text().split("\n.SS ")[1:]
    assert [section.split()[0] for section in sections] == commands
    for command, section in zip(commands, sections, strict=True):
        assert options_in_manual(section) == options_in_help(cli(command, "--help").stdout) != set()


def test_manual_of_the_window_has_each_option(window):
    manual = options_in_manual((MANUALS / "kernlens.1").read_text())
    assert manual == options_in_help(output_of(window, "--help")) != set()


def test_every_file_is_in_place(prefix, programs):
    wanted = f"""bin/kernlens-cli libexec/kernlens-helper share/applications/{APP_ID}.desktop
        share/bash-completion/completions/kernlens share/bash-completion/completions/kernlens-cli
        share/kernlens/course/lesson1-first-kernel.cl share/kernlens/course/lesson6-atomics.cl
        share/doc/kernlens/guide.md share/glib-2.0/schemas/{APP_ID}.gschema.xml
        share/icons/hicolor/scalable/apps/{APP_ID}.svg
        share/icons/hicolor/symbolic/apps/{APP_ID}-symbolic.svg
        share/man/man1/kernlens.1 share/man/man1/kernlens-cli.1
        share/metainfo/{APP_ID}.metainfo.xml share/mime/packages/{APP_ID}.xml""".split()
    languages = re.sub("#.*", "", (MANUALS.parents[1] / "po/LINGUAS").read_text()).split()
    wanted += [f"share/locale/{language}/LC_MESSAGES/kernlens.mo" for language in languages]
    if (programs / "kernlens-native.so").exists():  # only a build with LLVM has it
        wanted.append("libexec/kernlens-native.so")
    assert [name for name in wanted if not (prefix / name).is_file()] == []


def test_metadata_names_this_version(prefix, cli):
    metadata = ElementTree.parse(prefix / f"share/metainfo/{APP_ID}.metainfo.xml")
    assert metadata.find("releases/release").get("version") == cli("--version").stdout.split()[1]


def test_desktop_entry_claims_what_the_window_opens(prefix, cli):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(prefix / f"share/applications/{APP_ID}.desktop")
    oracle.write_png("a.png", oracle.flat((0, 0, 0, 255), dtype="uint8"))
    extensions = ["png", "jpg", "bmp", "tif", "webp", "avif", "jxl", "pbm", "pgm", "ppm", "pnm"]
    names = [f"b.{extension}" for extension in extensions]
    for name in names:
        cli("apply", "a.png", "-o", name)
    for name in "b.heic", "b.gif", "b.cr2":  # the desktop goes by their names
        Path(name).write_bytes(b"\0")
        names.append(name)
    Path("glow.mfg").write_text("def result_u8 |x, y| { input_u8(x, y) }\n")
    Path("glow.mar").write_bytes(b"PK\3\4")

    output_of("update-mime-database", "-n", prefix / "share/mime")
    env = os.environ | {"XDG_DATA_HOME": str(prefix / "share")}
    report = output_of(
        "gio", "info", "-a", "standard::content-type", *names, "glow.mfg", "glow.mar", env=env
    )
    # Each maker's raw files are a kind of this one type.
    assert "image/x-canon-cr2 image/x-dcraw" in Path("/usr/share/mime/subclasses").read_text()
    types = re.findall(r"type: (\S+/\S+)", report.replace("x-canon-cr2", "x-dcraw"))
    assert entry["Desktop Entry"]["MimeType"].split(";")[:-1] == types
