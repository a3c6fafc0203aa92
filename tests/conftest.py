"""Fixtures for the tests that drive the built programs."""

import gettext
import os
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import oracle
import pytest

LANGUAGES = re.sub("#.*", "", (Path(__file__).parents[1] / "po/LINGUAS").read_text()).split()


@pytest.fixture(scope="session")
def programs():
    return Path(os.environ.get("KERNLENS_PROGRAMS", Path(__file__).parents[1] / "build/app"))


@pytest.fixture(scope="session")
def data():
    """The folder of public test images."""
    folder = os.environ.get("KERNLENS_TEST_DATA")
    if not folder:
        give_up = pytest.fail if os.environ.get("KERNLENS_NO_SKIPS") else pytest.skip
        give_up("no test data; see docs/testing.md")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Our programs are kept apart from the user's, but PoCL's slow builds stay where they were."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("POCL_CACHE_DIR", str(usual / "pocl/kcache"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("LANGUAGE", raising=False)


@pytest.fixture
def no_drivers(tmp_path_factory):
    """Variables under which the OpenCL loader finds no driver."""
    return {"OCL_ICD_VENDORS": str(tmp_path_factory.mktemp("no-drivers"))}


@pytest.fixture(scope="session")
def decimal_comma(tmp_path_factory):
    """Variables under which the C library writes 1.234,5, while the messages stay in English."""
    folder = tmp_path_factory.mktemp("locales")
    rules = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    subprocess.run(["localedef", "--force", "--quiet", folder / "comma"], input=rules, text=True)
    env = {"LOCPATH": str(folder), "LC_ALL": "", "LANG": "C.UTF-8", "LC_NUMERIC": "comma"}
    assert subprocess.check_output(["locale", "decimal_point"], env=os.environ | env) == b",\n"
    return env


@pytest.fixture(params=LANGUAGES)
def language(request, programs, tmp_path_factory):
    """For each translation, the variables that choose it, and how it says an English text."""
    catalogue = gettext.translation("kernlens", programs.parent / "po", [request.param])

    def say(english):
        text = catalogue.gettext(english)
        assert text != english
        return text

    # A link to any UTF-8 locale will do, and is much quicker than compiling one.
    folder = tmp_path_factory.mktemp("locales")
    name = f"{request.param}.UTF-8"
    (folder / name).symlink_to("/usr/lib/locale/C.utf8")
    return SimpleNamespace(env={"LOCPATH": str(folder), "LC_ALL": name}, say=say)


@pytest.fixture
def cli(programs):
    """Runs kernlens-cli, and checks its exit status."""

    def run(*arguments, status=0, env=None, timeout=300, **options):
        result = subprocess.run(
            [programs / "kernlens-cli", *map(os.fspath, arguments)],
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            timeout=timeout,
            **options,
        )
        assert result.returncode == status, result.stderr
        assert "Sanitizer" not in result.stderr
        return result

    return run


@pytest.fixture
def apply(cli):
    """Runs filters on each of some images, in one command."""

    def run(filters, *images, backend="cpu"):
        names = [f"{i}.png" for i in range(len(images))]
        for name, image in zip(names, images, strict=True):
            oracle.write_png(name, np.ascontiguousarray(image))
        options = [
            text if text.startswith("--") else f"--filter={text}" for text in filters.split()
        ]
        cli("apply", *names, *options, "--backend", backend, "--overwrite", "-o", "out/")
        results = [oracle.read_png(f"out/{name}") for name in names]
        assert [result.dtype for result in results] == [image.dtype for image in images]
        return results if len(images) > 1 else results[0]

    return run
