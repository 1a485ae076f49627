"""Trains the site model that ships in the package.

python -m training.sites DATA

The shipped network has seen the training sites, and is too often right on them. One that is trained
without them has seen no manual, and is too often wrong. So the trees learn from both.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product, starmap
from pathlib import Path
from random import Random

import click

from purify.pipelines.judges.builtin.pages.model import load_model
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.sites.grouping import LEAST_PAGES
from purify.pipelines.judges.builtin.sites.signs import FORESTS
from training.built_in import SCHEDULE, train
from training.forests import fit_forest, save_forest
from training.network.weights import save_model
from training.sites.examples import Scored, examples_of, scored
from training.sites.menus import with_menus, with_stamps
from training.sources.reading import MANUAL, Page, read_pages, read_stories

_WINDOWS, _TREES = 30_000, 100


def trend_of(sign: str) -> int:
    if sign.startswith(("in_root", "most_content", "most_novel", "is_code")):
        return -1
    rises = sign.startswith("chance") or sign.endswith(("junk", "repeated", "linked", "line_pages"))
    return int(rises)


def forms_of(
    sites: Sequence[list[Page]], scorers: Sequence[PageScorer]
) -> dict[str, list[list[Scored]]]:
    random = Random(0)
    html = [[page.html for page in site] for site in sites]
    manuals = [own for own, site in zip(html, sites, strict=True) if site[0].kind == MANUAL]
    html += [with_stamps(with_menus(own, random), random) for own in manuals]
    text = [[page.text for page in site] for site in sites]
    forms = {"html": html, "text": text}
    return {form: list(starmap(scored, product(own, scorers))) for form, own in forms.items()}


def fit_all(forms: dict[str, list[list[Scored]]], output: Path) -> None:
    for (form, sites), source in product(forms.items(), ("learnt", "taught")):
        examples = examples_of(sites, source)
        trends = {name: trend_of(name) for name in examples.names}
        save_forest(output, f"{source}-{form}", fit_forest(*examples, trends=trends, trees=_TREES))
        click.echo(f"{source}-{form}: {len(examples.labels):,} lines of {len(sites)} sites")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", default=FORESTS, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--network",
    default="build/without-sites.npz",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where that network is kept. It is trained if it is not there.",
)
def main(data: Path, output: Path, network: Path) -> None:
    hosts = defaultdict(list)
    for page in read_pages(data):
        hosts[page.site].append(page)
    if not network.exists():
        alone = [page for pages in hosts.values() if len(pages) < LEAST_PAGES for page in pages]
        schedule = replace(SCHEDULE, windows=_WINDOWS)
        save_model(train(alone, read_stories(data), schedule, 1, 1), network)
    sites = [pages for pages in hosts.values() if len(pages) >= LEAST_PAGES]
    fit_all(forms_of(sites, [PageScorer(model=load_model(network)), PageScorer()]), output)


if __name__ == "__main__":
    main()
