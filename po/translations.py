#!/usr/bin/env python3
"""Collects the texts to translate, and updates or checks each language of po/LINGUAS.

Usage: translations.py update|check, at the root of a checkout
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TEMPLATE = Path("po/kernlens.pot")
POTFILES = Path("po/POTFILES")
DATA_FILES = ["data/desktop/*.in", "data/*.gschema.xml"]
MARK = re.compile(r"\b(N?C?_|ngettext)\(|translatable=")
KEYWORDS = ["_", "N_", "C_:1c,2", "NC_:1c,2"]
TEXT = r'"(?:[^"\\]|\\.)*"'
# Line numbers would change the catalogues with every edit of the code.
LAYOUT = ["--add-location=file", "--width=100"]


def run(*command: str | Path, stdin: str = "") -> str:
    return subprocess.check_output(command, input=stdin, encoding="utf-8")


def list_sources() -> list[str]:
    paths = [path for top in ("app", "core") for path in Path(top).rglob("*")]
    code = [path for path in paths if path.suffix in (".c", ".h", ".ui")]
    return sorted(str(path) for path in code if MARK.search(path.read_text("utf-8")))


def list_languages() -> list[str]:
    return re.sub("#.*", "", Path("po/LINGUAS").read_text("utf-8")).split()


def filter_texts(source: str) -> Iterator[tuple[str, str]]:
    """What a bundled filter shows, each with a hint for translators and in quotes."""
    title = re.findall(rf"^@title ({TEXT})", source, re.MULTILINE)[0]
    summary = source.splitlines()[0].lstrip("# ")
    yield "the title of a filter", title
    yield f"what the filter {title} does", '"' + re.sub(r'["\\]', r"\\\g<0>", summary) + '"'
    for words in re.findall(rf"^# kernlens:.*\bwords=({TEXT})", source, re.MULTILINE):
        yield f"any words that people may search for the filter {title} by, with ; between", words
    for settings in re.findall(rf'^@param_\w+ \w+\(((?:{TEXT}|[^")])*)\)', source, re.MULTILINE):
        for key, value in re.findall(rf"(label|items)\s*=\s*({TEXT}|\[.*?\])", settings, re.DOTALL):
            for text in re.findall(TEXT, value):
                yield f"a {'setting' if key == 'label' else 'choice'} of the filter {title}", text


def filters_template() -> str:
    """xgettext knows no MFG, but it does read templates."""
    places: dict[str, list[str]] = {}
    for path in sorted(Path("data/filters").glob("*.mfg")):
        for hint, text in filter_texts(path.read_text("utf-8")):
            places.setdefault(text, []).append(f"#. Translators: {hint}.\n#: {path}:1\n")
    entries = [f'{"".join(notes)}msgid {text}\nmsgstr ""\n' for text, notes in places.items()]
    return "\n".join(entries)


def write_template(sources: list[str]) -> None:
    data = sorted(path for pattern in DATA_FILES for path in Path().glob(pattern))
    options = [*LAYOUT, "--from-code=UTF-8", "--add-comments=Translators", "--output=-"]
    options += ["--package-name=kernlens", "--copyright-holder=The Kernlens authors"]
    options += [f"--keyword={word}" for word in KEYWORDS]
    TEMPLATE.write_text(filters_template(), "utf-8")
    whole = run("xgettext", *options, *sources, TEMPLATE, *data)
    TEMPLATE.write_text(re.sub(r'"POT-Creation-Date.*\n', "", whole), "utf-8")


def merge(catalogue: Path, *options: str) -> str:
    return run("msgmerge", "--quiet", *LAYOUT, *options, catalogue, TEMPLATE)


def update(language: str) -> None:
    catalogue = Path(f"po/{language}.po")
    if not catalogue.exists():
        start = ["--no-translator", f"--locale={language}.UTF-8", f"--input={TEMPLATE}"]
        run("msginit", *start, f"--output={catalogue}")
    merged = merge(catalogue, "--previous")
    catalogue.write_text(run("msgattrib", *LAYOUT, "--no-obsolete", stdin=merged), "utf-8")
    print(f"{language}: ", end="", flush=True)
    subprocess.run(["msgfmt", "--statistics", "--output=/dev/null", catalogue], check=False)


def find_faults(language: str) -> Iterator[tuple[str, str]]:
    """Each kind of fault, with the entries that have it."""
    # Merging brings in the template's flags, which say what is a format.
    merged = merge(Path(f"po/{language}.po"), "--no-fuzzy-matching")
    yield "missing", run("msgattrib", "--untranslated", stdin=merged)
    yield "fuzzy", run("msgattrib", "--only-fuzzy", stdin=merged)
    yield "stale", run("msgattrib", "--only-obsolete", stdin=merged)
    # A text with no placeholder may still be used as a format.
    entries = merged.split("\n\n")[1:]
    halves = (entry.partition("\nmsgid ")[2].partition("\nmsgstr") for entry in entries)
    added = (f"msgid {old}\nmsgstr{new}" for old, _, new in halves if "%" in new and "%" not in old)
    yield "with a % that the original lacks", "\n\n".join(added)
    command = ["msgfmt", "--check", "--output=/dev/null", "-"]
    result = subprocess.run(command, input=merged, encoding="utf-8", capture_output=True)
    yield "invalid", result.stderr if result.returncode else ""


def check(sources: list[str]) -> list[str]:
    faults = [
        f"po/{language}.po: {kind}:\n{entries}"
        for language in list_languages()
        for kind, entries in find_faults(language)
        if entries
    ]
    if POTFILES.read_text("utf-8").split() != sources:
        faults.append(f"{POTFILES} is out of date")
    return faults


def main() -> None:
    if sys.argv[1:] not in (["update"], ["check"]):
        sys.exit(__doc__)
    sources = list_sources()
    write_template(sources)
    if sys.argv[1] == "update":
        POTFILES.write_text("".join(f"{path}\n" for path in sources), "utf-8")
        for language in list_languages():
            update(language)
    elif faults := check(sources):
        sys.exit("\n".join([*faults, "Run ./dev translations, and translate what it marks."]))


if __name__ == "__main__":
    main()
