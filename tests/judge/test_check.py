"""`purify check`, and the sampler that it shares with teaching and pricing."""

import io
import json
from dataclasses import dataclass
from random import Random

import pytest

from purify.pipelines.pieces import CorpusOptions, split
from purify.pipelines.sampling.documents import draw_by_length, draw_distinct
from purify.pipelines.sampling.files import sample_files
from purify.pipelines.teaching.checking.intervals import Draw, share_of
from tests.clean.corpus import jsonl, make_files
from tests.support.command import run_purify


@dataclass
class Shard:
    name: str
    data: bytes
    opened: int = 0

    @property
    def size(self):
        return len(self.data)

    def pieces(self, options):
        self.opened += 1
        return split(io.BytesIO(self.data), self.name, options)


def shards(sizes):
    texts = ([f"shard {n} row {row}" for row in range(size)] for n, size in enumerate(sizes))
    return [Shard(f"{n}.jsonl", jsonl(*own)) for n, own in enumerate(texts)]


def test_a_thousand_shards_are_sampled_by_opening_a_few():
    files = shards([10] * 999 + [5000])
    sample = sample_files(files, CorpusOptions(), 300)
    assert (sum(file.opened for file in files), files[-1].opened) == (48, 1)
    assert sum(len(each.documents) * each.scale for each in sample.groups) == pytest.approx(
        14_990, rel=0.2
    )
    documents = draw_distinct(sample, 300)
    assert len({each.text for each in documents}) == 300
    assert sum(each.name == "999.jsonl" for each in documents) == pytest.approx(100, abs=35)


def test_more_files_are_opened_only_if_each_is_one_document():
    files = shards([1] * 400)
    assert len(draw_distinct(sample_files(files, CorpusOptions(), 100), 100)) == 100
    assert sum(file.opened for file in files) == 100
    assert len(sample_files(shards([2] * 400), CorpusOptions(), 100).readings) == 48


def test_the_start_of_a_file_that_is_too_large_stands_for_all_of_it():
    files = [Shard("a.jsonl", jsonl(*["word " * 1000] * 2000))]
    sample = sample_files(files, CorpusOptions(), 10, read_bytes=2 << 20)
    assert sample.readings[0].share < 0.25
    assert len(sample.documents) / sample.share == pytest.approx(2000, rel=0.05)


def test_intervals_cover_the_truth_when_shards_differ():
    """A tenth of the shards lose half of their documents whole, and the others next to nothing."""
    random = Random(0)
    files = shards([random.randint(3, 12) for _ in range(200)])
    rates = [0.5 if n % 10 == 0 else 0.01 for n in range(200)]
    lost = {
        json.loads(row)["text"]: random.random() < rate
        for file, rate in zip(files, rates, strict=True)
        for row in file.data.splitlines()
    }
    covered, widths = 0, 0
    for seed in range(40):
        sample = sample_files(files, CorpusOptions(), 150, seed=seed)
        groups, drawn, draws = sample.groups, draw_by_length(sample, 150, seed), []
        for index, (excerpt, chance) in enumerate(drawn):
            group = groups[excerpt.group]
            stages = (group.file, group.file_chance), (index, chance)
            draws.append(Draw(stages, group.scale / chance))
        found = share_of([lost[each.text] for each, _ in drawn], [1] * 150, draws)
        covered += found.low <= sum(lost.values()) / len(lost) <= found.high
        widths += found.high - found.low
    assert covered >= 36
    assert widths / 40 < 0.15


def test_the_command_counts_words_and_names_the_worst(tmp_path, model_server):
    texts = [
        "one two three four\nJUNK ad\n",
        "five six\nLOSE seven eight nine\nJUNK LOSE x y z w\n",
    ]
    make_files(tmp_path, {"in/a.jsonl": jsonl(*texts), "in/b.txt": b"Menu\nten\nMenu too\n"})
    make_files(tmp_path, {"in/c.txt": b"Menu\n"})
    flags = (tmp_path / "in", "--judge=rules", "--drop=LOSE", "--drop-repeated=2", "--price=1,1")
    done = run_purify("check", *flags, "--json", env=model_server.env)
    found = json.loads(done.stdout)
    # All of it was judged, so nothing is uncertain.
    assert found["content_lost"] == pytest.approx(dict.fromkeys(("estimate", "low", "high"), 0.4))
    assert (found["junk_left"]["estimate"], found["documents"]) == (2 / 8, 4)
    assert (found["worst"][0]["row"], found["worst"][0]["lost"]) == (2, ["LOSE seven eight nine"])
    assert found["cost"]["requests"] == len(model_server.requests) > 0
    shown = run_purify("check", *flags, env=model_server.env).stdout.decode()
    assert "agreement with a model" in shown
    assert "40.0% (40.0% to 40.0%)" in shown


def test_criteria_that_need_no_model_are_part_of_the_run(tmp_path, model_server):
    make_files(tmp_path, {"a.jsonl": jsonl("one two\nJUNK ad\n")})
    flags = ("--criteria", "Delete lines containing 'JUNK'", "--only-criteria", "--json")
    done = run_purify("check", tmp_path / "a.jsonl", *flags, env=model_server.env)
    assert json.loads(done.stdout)["junk_left"]["estimate"] == 0
