"""kernlens-cli classify: numbers of several digits, coarse scans, and what is no digit."""

import gzip
import json
from pathlib import Path

import handwriting
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

FIRST_UNSEEN_PEN_LINE = 5996
PITCH = 0.62  # from one digit of handwriting.STROKES to the next


@pytest.fixture
def classify(cli):
    return lambda *arguments: json.loads(cli("classify", *arguments, "--json").stdout)


@pytest.fixture
def read(classify):
    def results(drawings, *options):
        lines = (
            "; " + "; ".join(" ".join(f"{x:.4f},{y:.4f}" for x, y in s) for s in strokes)
            for strokes in drawings
        )
        Path("in.txt").write_text("\n".join(lines))
        return classify("--strokes", "in.txt", *options)["results"]

    return results


@pytest.fixture
def look(classify):
    def results(pictures):
        for i, picture in enumerate(pictures):
            picture.save(f"{i}.png")
        return classify(*(f"{i}.png" for i in range(len(pictures))))["results"]

    return results


def texts(results):
    return [result["text"] for result in results]


def written(text):
    return [
        np.add(stroke, (PITCH * place, 0))
        for place, digit in enumerate(text)
        if digit != " "
        for stroke in handwriting.STROKES[int(digit)]
    ]


def moved(strokes, x, y):
    return [np.add(stroke, (x, y)) for stroke in strokes]


def inked(strokes, unit=100, pen=4, margin=20):
    points = np.concatenate(strokes) * unit
    size = np.ptp(points, axis=0) + 2 * margin + pen
    picture = Image.new("L", tuple(size.astype(int)), 255)
    draw = ImageDraw.Draw(picture)
    for stroke in strokes:
        line = np.multiply(stroke, unit) - points.min(0) + margin + pen / 2
        draw.line([*map(tuple, line)], 0, pen, joint="curve")
        draw.ellipse([*(line[0] - pen / 2), *(line[0] + pen / 2)], 0)
    return picture


def unseen_writers(data):
    """Each label, and its strokes, which are 1 high and start at 0."""
    with gzip.open(data / "pen-digits/pen-digits-train.txt.gz", "rt") as file:
        for line in file.read().splitlines()[FIRST_UNSEEN_PEN_LINE:]:
            label, *parts = line.split(";")
            strokes = [np.array([p.split(",") for p in s.split()], float) for s in parts]
            points = np.concatenate(strokes)
            yield label, [(s - points.min(0)) / np.ptp(points[:, 1]) for s in strokes]


NUMBERS = ["17", "111", "45", "747", "1234567890", "9 0"]


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_numbers_from_strokes(read, backend):
    results = read(map(written, NUMBERS), "--backend", backend)
    assert texts(results) == [number.replace(" ", "") for number in NUMBERS]
    assert {result["digit"] for result in results} == {None}
    for place, digit in zip(results[3]["digits"], "747", strict=True):
        assert place["digit"] == np.argmax(place["scores"]) == int(digit)
    assert results[3]["digits"][1]["box"] == pytest.approx([0.28 + PITCH, 0.18, 0.47, 0.66])


def test_the_order_of_strokes_decides_only_the_scores(read):
    forward, backward = read([written("457"), written("457")[::-1]])
    assert forward["text"] == backward["text"] == "457"
    assert [np.argmax(result["scores"]) for result in (forward, backward)] == [7, 4]


def test_numbers_from_pictures(look):
    pictures = [inked(written(number)) for number in NUMBERS]
    pictures.append(ImageOps.invert(inked(written("357"), pen=12, margin=3)))
    assert texts(look(pictures)) == [*(number.replace(" ", "") for number in NUMBERS), "357"]


def test_boxes_are_in_pixels_of_the_picture(look):
    page = Image.new("L", (3000, 2000), 255)
    expected = []
    for digit, left in (2, 2200), (5, 2290):
        mark = inked(written(str(digit)), margin=0)
        page.paste(mark, (left, 1500))
        expected.append([left, 1500, *mark.size])
    (result,) = look([page])
    assert result["text"] == "25"
    assert np.allclose([place["box"] for place in result["digits"]], expected, atol=3)


APART = {
    "4": [[(0.2, 0), (0.1, 0.55), (0.52, 0.55)], [(0.6, 0.1), (0.6, 1)]],
    "5": [handwriting.STROKES[5][0], [(0.43, 0.19), (0.85, 0.17)]],
    "0": [handwriting.arc(x, 0.5, 0.3, 0.5, a, a + 172) for x, a in ((0.5, 94), (0.5, -86))],
    "7": [*handwriting.STROKES[7], [(1.2, 0.3)]],
}


def test_a_digit_of_loose_strokes_is_one(read, look):
    assert texts(read(APART.values())) == list(APART)
    assert texts(look([inked(strokes, pen=3) for strokes in APART.values()])) == list(APART)


def dot(x, y):
    return [(x, y), (x + 0.02, y + 0.02)]


SIGNS = {
    "?3": [[(-0.25, 0.5), (0, 0.5)], *written("3")],
    "3?14": [*written("3 14"), dot(1.1, 0.8)],
    "?5": [dot(0.05, 0.8), *written("5")],
    "2?50": [*written("2 50"), [(1.1, 0.7), (1.05, 0.98)]],
    "2?30": [*written("2 30"), dot(1.1, 0.35), dot(1.1, 0.78)],
    "5": [*written("5"), dot(0.9, 0.8)],
    "131": [*written("131"), [(0.3, 0.95), (1.9, 0.95)]],
    "202020": [*written("202020"), [(0.2, 0.95), (3.9, 0.95)]],
}


def test_signs_count_but_a_full_stop_or_an_underline_does_not(read, look):
    for results in read(SIGNS.values()), look([*map(inked, SIGNS.values())]):
        places = ["".join(str(p["digit"]) for p in result["digits"]) for result in results]
        assert [text.replace("None", "?") for text in places] == list(SIGNS)
        assert texts(results) == [None if "?" in text else text for text in SIGNS]


def test_a_tap_is_none_or_a_slip(read):
    assert texts(read([[[(1, 1)]], [*written("5"), dot(0.05, 0.8)]])) == [None, "5"]


def test_no_digit_of_a_sloping_row_is_dropped(look):
    row = [s for i, d in enumerate("84606") for s in moved(written(d), 1.2 * i, 0.35 * i)]
    assert texts(look([inked(row)])) == ["84606"]


def test_on_a_card_or_in_a_frame(look):
    pictures = []
    for margin in 30, 80, 200:
        pictures.append(Image.new("L", (800, 600), 60))
        pictures[-1].paste(inked(written("25"), margin=margin), (100, 50))
    framed = ImageOps.expand(ImageOps.expand(inked(written("25")), 3, 0), 30, 255)
    assert texts(look([*pictures, framed])) == ["25"] * 4


def test_looking_closer_ends(look):
    """At some of these sizes, the closer look is at the whole picture again."""
    pictures = [Image.new("L", (760, 520), 255) for _ in range(8)]
    for step, picture in enumerate(pictures):
        picture.paste(inked(written("7"), 376 + 4 * step, pen=8, margin=0), (290, 135))
    assert texts(look(pictures)) == ["7"] * 8


def test_lines_and_labels(cli):
    bar = "0,0 0,1"
    cross = "2,0 3,1; 3,0 2,1"
    Path("in.txt").write_text(f"11; {bar}; 1,0 1,1\n1; {bar}; {cross}\n{cross}\n;")
    lines = cli("classify", "--strokes", "in.txt").stdout.splitlines()
    assert lines[0].startswith("1: 11 (")
    assert lines[1:] == [
        "2: not a number (1?)",
        "3: not a digit",
        "4: blank",
        "Accuracy: 50.00% (1 of 2)",
    ]


def test_the_longest_number(read):
    assert texts(read([written("12" * 16), written("12" * 16 + "3")])) == ["12" * 16, None]


CAPITALS = [
    [[(0, 1), (0.45, 0), (0.9, 1)], [(0.2, 0.6), (0.7, 0.6)]],
    [[(0, 0), (0, 1)], [(0.7, 0), (0.7, 1)], [(0, 0.5), (0.7, 0.5)]],
    [[(0, 1), (0, 0)], [(0, 0), (0.7, 1)], [(0.7, 1), (0.7, 0)]],
    [[(0, 0), (0.4, 1)], [(0.8, 0), (0.4, 1)]],
    [[(0, 0), (0.25, 1), (0.5, 0.3), (0.75, 1), (1, 0)]],
]


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])
def test_capitals_are_none_and_keep_their_scores(read, backend):
    for result in read(CAPITALS, "--backend", backend):
        assert result["digit"] is result["text"] is None
        assert [place["digit"] for place in result["digits"]] == [None]
        assert sum(result["scores"]) == pytest.approx(1)


@pytest.mark.dataset
def test_another_model_reads_numbers_and_never_says_none(read, data):
    number, capital = read([written("30"), CAPITALS[0]], "--model", data / "models/mnist-8.onnx")
    assert number["text"] == "30"
    assert capital["digit"] is not None


def test_scribbles(read):
    random = np.random.default_rng(1)
    walks = [[random.normal(size=(60, 2)).cumsum(0)] for _ in range(100)]
    tangles = [[random.random((12, 2))] for _ in range(100)]
    assert texts(read(walks + tangles)).count(None) >= 180


def test_sure_digits_score_near_one(read):
    results = read(handwriting.STROKES)
    assert min(max(result["scores"]) for result in results) > 0.98


def test_ones(read, look):
    upstrokes = [[[(0, y), (x, 0), (x, 1)]] for x in (0.4, 0.6) for y in (0.45, 0.6, 0.75)]
    stretched = [inked(s, pen=12, margin=0).resize((16, 16), Image.BOX) for s in upstrokes]
    bars = [inked([[(0, 0), (0, 1)]], pen=pen) for pen in range(2, 30, 3)]
    assert set(texts(read(upstrokes) + look(stretched + bars))) == {"1"}


def test_square_digits(read):
    corners = dict(zip("abcdef", [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2), (1, 2)], strict=True))
    paths = ["aefba", "bf", "abdcef", "abdcdfe", "acdbf", "bacdfe", "baefdc", "abf", "cabfecd"]
    assert texts(read([[corners[c] for c in path]] for path in paths)) == list("012345678")


@pytest.mark.parametrize("light", [False, True])
def test_coarse_scans_with_no_margin(look, light):
    # Stretched so far, a 1 with a short flag is a 7.
    scans = [
        inked(written(digit), pen=pen, margin=0).resize((16, 16), Image.BOX)
        for digit in "023456789"
        for pen in (6, 9)
    ]
    results = look([ImageOps.invert(scan) if light else scan for scan in scans])
    assert "".join(texts(results)) == "002233445566778899"


def test_a_page_of_digits_is_none(look):
    rows = written("2468") + moved(written("1357"), 0, 2)
    page = [s for row in range(8) for s in moved(written("1234567890" * 2), 0, 0.8 * row)]
    results = look([inked(rows), inked(page, unit=40, pen=2)])
    assert [[place["digit"] for place in result["digits"]] for result in results] == [[None]] * 2


def test_a_wall_is_none(look):
    joints = [[(x, 0), (x, 5)] for x in np.arange(0, 5, 0.4)]
    (result,) = look([inked([*joints, *(np.flip(joint) for joint in joints)], margin=0)])
    assert [place["digit"] for place in result["digits"]] == [None]


@pytest.mark.dataset
def test_photographs_are_none(classify, data):
    results = classify(*(p for p in (data / "photos").iterdir() if p.suffix != ".md"))["results"]
    assert len(results) == 5
    assert {place["digit"] for result in results for place in result["digits"]} == {None}


@pytest.mark.dataset
def test_three_digits_by_unseen_writers(read, look, data):
    random = np.random.default_rng(1)
    digits = list(unseen_writers(data))
    labels, drawings = [], []
    for picks in random.integers(len(digits), size=(300, 3)):
        labels.append("".join(digits[i][0] for i in picks))
        drawings.append([])
        left = 0
        for i in picks:
            drawings[-1] += moved(digits[i][1], left, 0)
            left = np.concatenate(drawings[-1])[:, 0].max() + random.uniform(0.1, 0.5)
    assert np.mean(np.equal(texts(read(drawings)), labels)) >= 0.95
    assert np.mean(np.equal(texts(look([*map(inked, drawings[:60])])), labels[:60])) >= 0.9
