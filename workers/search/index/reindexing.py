"""Takes up a new embedding model, and gives every passage that lacks one its vector."""

import os
from collections.abc import Iterator

from sqlalchemy import exists, func, select

from purify.db.models.passages import EmbeddingModel, Passage, PassageSource, Vector
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.home import home
from purify.workers.search.embedding.base import Embedder
from purify.workers.search.embedding.download import forget_failure
from purify.workers.search.embedding.embedders import embedder
from purify.workers.search.index import system, vectors
from purify.workers.search.settings import SearchSettings
from purify.workers.service import Service


def adopt(service: Service, settings: SearchSettings) -> tuple[Embedder, str | None]:
    """The model, now recorded, and the one that it replaced. No vector goes unless it works."""
    if not settings.wants_vectors:
        raise SettingsError("PURIFY_EMBEDDING_MODEL is none: name the model to make vectors with")
    name = settings.embedding_model
    with service.transaction() as session:
        old = session.scalar(select(EmbeddingModel))
    # In a shell without the service's variables, the default would discard every vector.
    if old and old.name != name and not os.environ.get("PURIFY_EMBEDDING_MODEL"):
        raise SettingsError(
            f"the index was made with the model {old.name}: "
            "set PURIFY_EMBEDDING_MODEL to it, or to the model that is to replace it"
        )
    forget_failure(name, home() / "models")
    model = embedder(settings, wait=None)
    dimensions = model.embed(["A first text shows that the model works."]).shape[1]
    changed = old is not None and (old.name, old.dimensions) != (name, dimensions)
    changed |= bool(old and old.revision and model.revision not in (None, old.revision))
    with service.transaction() as session:
        vectors.record_model(session, name, dimensions, model.revision, replace=changed)
    system.store_changes(service, settings)
    return model, old.name if old and changed else None


def lacking(service: Service) -> int:
    """How many passages have no vector."""
    bare = ~exists().where(Vector.passage_id == Passage.id)
    count = (
        select(func.count())
        .select_from(Passage)
        .join(PassageSource)
        .where(~PassageSource.embedded, bare)
    )
    with service.transaction() as session:
        return session.scalar(count) or 0


def embed_all(service: Service, model: Embedder) -> Iterator[int]:
    """Yields the size of each batch once it is committed."""
    # At random, so that several of these at once seldom take the same source.
    behind = (
        select(PassageSource.id).where(~PassageSource.embedded).order_by(func.random()).limit(100)
    )
    while True:
        with service.transaction() as session:
            source_ids = session.scalars(behind).all()
        if not source_ids:
            return
        for source_id in source_ids:
            while count := vectors.embed_batch(service, model, source_id):
                yield count
