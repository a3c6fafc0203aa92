"""The command line in each language of po/LINGUAS."""

import json
from pathlib import Path


def test_people_read_their_language(cli, language):
    env, say = language.env, language.say
    assert say("Allow overwriting the inputs") in cli("apply", "--help", env=env).stdout
    assert say("Darkens the corners to draw the eye inward") in cli("filters", env=env).stdout
    Path("a.png").touch()
    failure = cli("apply", "a.png", "-o", "b.png", status=1, env=env)
    assert say("The file is empty") in failure.stderr


def test_scripts_read_the_same_json(cli, language):
    english = cli("filters", "--json").stdout
    assert "Vignette" in [each["title"] for each in json.loads(english)["filters"]]
    assert cli("filters", "--json", env=language.env).stdout == english
