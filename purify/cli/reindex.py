"""`purify reindex`"""

import click

from purify.cli.options.service import open_service


@click.command("reindex")
def command() -> None:
    """Take up the model in PURIFY_EMBEDDING_MODEL, and make every vector that is missing.

    Search by name and keyword works meanwhile. If it is stopped, run it again to go on.
    """
    from tqdm import tqdm

    from purify.workers.search.index import reindexing
    from purify.workers.search.settings import SearchSettings

    settings = SearchSettings.read()
    with open_service() as service:
        if settings.wants_vectors:
            click.echo(f"Loading {settings.embedding_model} ...", err=True)
        model, replaced = reindexing.adopt(service, settings)
        if replaced:
            click.echo(f"It replaces {replaced}. Start the API and the workers with it.", err=True)
        made = 0
        with tqdm(total=reindexing.lacking(service), unit=" passages", disable=None) as bar:
            for count in reindexing.embed_all(service, model):
                made += count
                bar.update(count)
    click.echo(f"Made {made:,} vectors. Every passage has one.", err=True)
