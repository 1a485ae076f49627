"""Trains the model that ships in the package.

python -m training.built_in DATA --networks 2 -o two.npz

python -m training.built_in DATA --teacher two.npz -o pipelines/judges/builtin/pages/model.npz
"""

import gc
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import click
import numpy as np

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.judges.builtin.arrays import Ints
from purify.pipelines.judges.builtin.pages.features.lines import Features
from purify.pipelines.judges.builtin.pages.model import Model, load_model, rows_of
from purify.pipelines.judges.builtin.pages.network import Weights
from training.curriculum.library import Library
from training.curriculum.stream import Curriculum
from training.curriculum.taught import Taught
from training.labelled import to_examples
from training.network.fitting import Example, Schedule, fit
from training.network.vocabulary import common_buckets
from training.network.weights import (
    TAUGHT_TEMPERATURE,
    TEMPERATURE,
    for_judging,
    resumed,
    save_model,
    untrained,
)
from training.sources.reading import FOLDS, Page, read_pages, read_stories
from training.validation import report

# The network overfits on words, so its vocabulary is small and words are often dropped out.
SCHEDULE = Schedule(
    200_000, batch=24, muon=2, decay=0.2, word_dropout=0.35, unit_dropout=0.05, word_decay=1
)
_RESUMED = replace(SCHEDULE, rate=SCHEDULE.rate / 3, word_rate=SCHEDULE.word_rate / 3)
NETWORKS = 1
_LEAST_SITES, _MOST_WORDS = 24, 50_000

Stories = Mapping[str, Sequence[str]]


def train(
    pages: Sequence[Page],
    stories: Stories,
    schedule: Schedule,
    networks: int,
    processes: int,
    teacher: Path | None = None,
) -> Model:
    vocabulary = choose_vocabulary(Library(pages, stories))
    with ProcessPoolExecutor(min(networks, processes)) as pool:
        work = partial(_train_apart, pages, stories, vocabulary, schedule, teacher)
        return Model(list(pool.map(work, range(networks))), vocabulary)


def choose_vocabulary(library: Library) -> Ints:
    """The words of many sites, and those of the phrases that sites use in each language."""
    curriculum, sites = Curriculum(library, seed=0), defaultdict[str, list[Features]](list)
    for page in library.pages:
        if len(sites[page.site]) < 6:
            sites[page.site] += [one.features for one in to_examples(curriculum.samples(page))]
    phrases = [[one.features] for one in to_examples(curriculum.phrases())]
    return np.union1d(
        common_buckets(sites.values(), _LEAST_SITES, _MOST_WORDS),
        common_buckets(phrases, 2, _MOST_WORDS // 4),
    )


def _train_apart(
    pages: Sequence[Page],
    stories: Stories,
    vocabulary: Ints,
    schedule: Schedule,
    teacher: Path | None,
    seed: int,
) -> Weights:
    library, random = Library(pages, stories), np.random.default_rng(seed)
    gc.freeze()  # Or the collector would walk its millions of lines again and again.
    examples: Iterable[Example] = Curriculum(library, seed)
    if teacher:
        start = resumed(load_model(teacher), vocabulary)
        taught = Taught(library, seed + 1000, load_model(teacher))
        examples = chain.from_iterable(zip(examples, taught, strict=True))
    else:
        start = untrained(len(vocabulary), random)
    weights = fit(start, rows_of(vocabulary), examples, schedule, random)
    return for_judging(weights, TAUGHT_TEMPERATURE if teacher else TEMPERATURE)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--hold-out", type=click.IntRange(0, FOLDS - 1), help="Validate on this fold of the sites."
)
@click.option("--leave-out", metavar="SET", multiple=True, help="Validate on this whole set.")
@click.option(
    "--windows", type=click.IntRange(1), default=SCHEDULE.windows, help="Examples for each network."
)
@click.option(
    "--teacher",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Go on from this model's first network, and let the model label half of the examples.",
)
@click.option("--networks", type=click.IntRange(1), default=NETWORKS)
@click.option("--processes", type=click.IntRange(1), default=NETWORKS)
def main(
    data: Path,
    output: Path,
    hold_out: int | None,
    leave_out: tuple[str, ...],
    windows: int,
    teacher: Path | None,
    networks: int,
    processes: int,
) -> None:
    held: list[Page] = []
    kept: list[Page] = []
    try:
        for page in read_pages(data):
            (held if page.fold == hold_out or page.source in leave_out else kept).append(page)
        if not kept:
            raise click.UsageError(f"{data} has no pages in files named *-train.html.jsonl.zst")
        schedule = replace(_RESUMED if teacher else SCHEDULE, windows=windows)
        model = train(kept, read_stories(data), schedule, networks, processes, teacher)
        save_model(model, output)
    except PurifyError as error:
        raise click.ClickException(str(error)) from None
    for row in report(model, held):
        click.echo(row)


if __name__ == "__main__":
    main()
