"""--recipe with the name of a look."""

import json
import shutil
from pathlib import Path

import numpy as np
import oracle
import pytest
from PIL import Image

PHOTO = oracle.noise(30, 20)[..., :3]


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path_factory):
    Image.fromarray(PHOTO).save("in.png")
    home = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("XDG_DATA_HOME", str(home))
    (home / "kernlens/looks").mkdir(parents=True)
    return home / "kernlens/looks"


def write_recipe(path, step):
    Path(path).write_text(json.dumps({"version": 1, "filters": [{"id": step}]}))


def result(cli, name):
    cli("apply", "in.png", "--recipe", name, "-o", "out.png", "--overwrite")
    return oracle.read("out.png")[..., :3]


def test_a_file_wins_but_not_a_folder(cli, folder):
    Path("Silver").mkdir()
    assert np.ptp(result(cli, "Silver"), axis=2).max() == 0
    write_recipe(folder / "silver.JSON", "flip")
    assert np.array_equal(result(cli, "Silver"), np.fliplr(PHOTO))
    write_recipe("silver", "invert")
    assert np.array_equal(result(cli, "silver"), 255 - PHOTO)


def test_errors(cli, folder):
    def refusal(name, status):
        return cli("apply", "in.png", "--recipe", name, "-o", "out.png", status=status).stderr

    shutil.copy(Path(__file__).parents[2] / "data/templates/rgba.cl", folder)
    write_recipe(folder / "50% mine.json", "rgba.cl")
    assert "The looks are: 50% mine, vivid, " in refusal("vivd", 2)
    assert "No such file" in refusal("vivid.json", 1)
    assert "--allow-native" in refusal("50% Mine", 2)
    assert not Path("out.png").exists()
