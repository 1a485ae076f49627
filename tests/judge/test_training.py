import gzip
import json
import re
import subprocess
import sys
from random import Random

import numpy as np
import pytest

from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow, read_features
from purify.pipelines.judges.builtin.pages.model import load_model, rows_of
from purify.pipelines.judges.builtin.pages.network import EXIT
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from training.network.backward import gradients_of
from training.network.batch import Batch
from training.network.fitting import Example, loss_gradients
from training.network.forward import Pass
from training.network.vocabulary import common_buckets
from training.network.weights import untrained
from training.sources.alignment import junk_shares

WHO = [
    "The council",
    "A farmer",
    "The school",
    "Our neighbour",
    "The museum",
    "A young baker",
    "The port",
]
DID = ["bought", "repaired", "painted", "moved", "opened", "inspected", "sold", "measured"]
WHAT = [
    "the old mill",
    "a wooden boat",
    "the north gate",
    "two barns",
    "the clock tower",
    "a bridge",
]
CRITERIA = "Delete prices. Keep copyright notices."


def story(seed):
    random = Random(seed)
    lines = [
        f"{random.choice(WHO)} {random.choice(DID)} {random.choice(WHAT)} for"
        f" {'$' * (n == 1 + seed % 6)}{random.randint(2, 99)} after a long wait, the paper says."
        for n in range(8)
    ]
    return "\n".join(["Home | News | Contact", *lines, "© 2021 The Paper. All rights reserved.\n"])


def unwanted(lines):
    return [number for number, line in lines if re.search(r"\$|Home \|", line)]


def write_stories(path, count, labelled=False):
    rows = [{"text": story(seed)} for seed in range(count)]
    if labelled:
        rows = [row | {"junk": unwanted(enumerate(row["text"].split("\n"), 1))} for row in rows]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_gradients_match_finite_differences():
    page = read_page(
        "".join(
            f"<div class=c{'abc'[n % 3]}><p>{line}<p><a href=x>more</a></div>"
            for n, line in enumerate(story(0).split("\n"))
        )
    )
    views = [
        FeatureWindow(page.lines[:3]),
        FeatureWindow(page.lines, page.markup),
        FeatureWindow(page.lines[:1]),
    ]
    windows, random = list(map(read_features, views * 2)), np.random.default_rng(0)
    vocabulary = common_buckets([windows], 1, 1000)
    weights, row_of = untrained(len(vocabulary), random), rows_of(vocabulary)

    def batch_of(windows):
        return Batch(windows, lambda window, buckets, of_markup: row_of[buckets])

    batch = batch_of(windows)
    at_odds, at_early = random.normal(size=(2, len(batch.windows))).astype(np.float32)

    def loss(weights):
        run = Pass(weights, batch)
        return at_odds @ run.odds + at_early @ run.early

    # An early exit that lets about half of the lines go on.
    wanted = np.where(random.random(len(at_odds)) < 0.5, 9, -3)
    states = Pass(weights, batch).values["exit"]
    weights[EXIT] = np.linalg.lstsq(states, wanted, rcond=0.02)[0].astype(np.float32)
    run = Pass(weights, batch)
    assert 8 < len(run.passed) < len(at_odds) - 8
    alone = [Pass(weights, batch_of([window])).odds for window in windows]
    assert run.odds == pytest.approx(np.concatenate(alone), abs=1e-4)
    for name, total in gradients_of(run, at_odds, at_early).items():
        step = 1e-3 * total / np.linalg.norm(total)
        up, down = (loss({**weights, name: weights[name] + way}) for way in (step, -step))
        assert (up - down) / 2e-3 == pytest.approx(np.linalg.norm(total), rel=0.05), name


def test_the_loss_is_log_loss_less_f1():
    features = read_features(FeatureWindow(story(0).split("\n")))
    random = np.random.default_rng(0)
    odds, weights = random.normal(size=10), random.random(10)
    junk = np.array([1, 0, 0, 0.5, 1, 0, 0, 0, 0, 1])

    def loss(odds):
        kept, wanted = features.words / (1 + np.exp(odds)), features.words * (1 - junk)
        f1 = 2 * kept @ (1 - junk) / (1 + kept.sum() + wanted.sum())
        return (np.logaddexp(0, odds) - junk * odds) @ weights - 7 * f1

    expected = [(loss(odds + step) - loss(odds - step)) / 2e-5 for step in np.eye(10) * 1e-5]
    gradients = loss_gradients(Example(features, junk, weights, 7), 1 / (1 + np.exp(-odds)))
    assert gradients == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_the_built_in_model_can_be_trained_and_validated(tmp_path):
    pages = [
        {"id": f"p{n}", "url": f"https://site{n}.test/", "group": "en", "text": story(n)}
        | {"reference": "\n".join(story(n).split("\n")[1:9])}
        for n in range(50)
    ]
    html = [{"id": p["id"], "html": "<p>" + p["text"].replace("\n", "<p>")} for p in pages]
    for name, rows in (("a-train.jsonl.gz", pages), ("a-train.html.jsonl.zst", html)):
        # Readers know a compression by its first bytes, so one kind serves for both names.
        (tmp_path / name).write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    command = [sys.executable, "-m", "training.built_in", tmp_path, "--hold-out=0"]
    done = subprocess.run(
        [*command, "--windows=1500", "--networks=1", "-o", tmp_path / "model"],
        capture_output=True,
        text=True,
    )
    assert re.findall(r"from (\w+) F1 1.0000", done.stdout) == ["HTML", "text"], done
    judge = BuiltinJudge(PageScorer(model=load_model(tmp_path / "model")))
    assert list(judge.verdicts([Document(story(99))])[0].deleted) == [1, 10]
    # So few examples would teach an untrained network nothing.
    resumed = [*command, "--windows=48", "--teacher", tmp_path / "model", "-o", tmp_path / "next"]
    done = subprocess.run(resumed, capture_output=True, text=True)
    assert re.findall(r"from (\w+) F1 1.0000", done.stdout) == ["HTML", "text"], done


def test_alignment_tells_a_heading_from_the_same_words_in_a_menu():
    lines = [
        "Tides",
        "Shop",
        "Log in",
        "Tides",
        "The moon pulls the sea about.",
        "}",
        "It is slow.",
        "Shop",
    ]
    shares = junk_shares(lines, "Tides\nThe moon pulls the sea about.\nIt is slow.")
    assert shares.tolist() == [1, 1, 1, 0, 0, 0, 0, 1]


def test_every_copy_of_a_frequent_short_line_is_aligned():
    lines = [x for n in range(30) for x in ("else:", f"step number {n} goes here")]
    assert junk_shares(["Menu", *lines], "\n".join(lines)).tolist() == [1] + [0] * 60
