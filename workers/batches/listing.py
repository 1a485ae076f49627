"""Lists a submitted prefix or glob as `purify clean` would, and finds what is still to be done."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select

from purify.db.models.files import File
from purify.db.models.jobs import Job
from purify.db.models.outputs import WrittenOutput
from purify.pipelines.core.errors import InputError
from purify.pipelines.runner import remote
from purify.pipelines.runner.changes import is_gone
from purify.pipelines.runner.checkpoint import key_of
from purify.pipelines.runner.plan import Plan, Target, make_plan, with_names_kept
from purify.workers.destinations import allowed, written
from purify.workers.errors.refusals import Conflict, Forbidden, NotFound, Refusal
from purify.workers.files.uploads import check_size
from purify.workers.job_request import JobRequest
from purify.workers.service import Service

_NOWHERE = "nowhere://outputs/"
_RIVALS_TRIED = 20


@dataclass
class Listing:
    targets: list[Target]
    """Those that need a job."""
    submission: dict[str, Any]
    """For `Batch.submission`."""
    unchanged: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    """Outputs of an earlier submission of this source, whose inputs were not listed."""


def list_source(
    service: Service, owner: str, source: str, request: JobRequest, *, sync: bool = False
) -> Listing:
    """`request` is resolved, and its destination checked."""
    source, destination = source.rstrip("/"), request.destination
    allowed.check_source(service.settings, owner, source)
    if sync and not destination:
        raise Refusal("sync removes outputs from a destination, so it needs one")
    plan = make_plan([source], destination or _NOWHERE, request.corpus_options())
    for each in plan.sources:
        if each.error:
            kind = NotFound if each.error.startswith(("no ", "the folder")) else Refusal
            raise kind(f"{each.name}: {each.error}")
        if allowed.is_within(each.path, service.settings.storage_url):
            raise Forbidden(f"{source} overlaps the service's own store")
        check_size(service, each.size or 0, each.name)
    corpus = key_of([(each.path, each.stamp) for each in plan.sources])
    listing = Listing(plan.targets, {"source": source, "sync": sync, "corpus": corpus})
    if destination:
        _compare(service, owner, request, plan, listing)
    return listing


def _compare(
    service: Service, owner: str, request: JobRequest, plan: Plan, listing: Listing
) -> None:
    """By the two listings alone: no shard is read."""
    assert request.destination
    try:
        there = remote.stamps(request.destination)
    except InputError as error:
        raise Refusal(str(error)) from None
    own = (WrittenOutput.owner == owner, WrittenOutput.destination == request.destination)
    with service.transaction() as session:
        rows = {row.url: row for row in session.scalars(select(WrittenOutput).where(*own))}
        going = (
            select(Job.output_url, File.source_url)
            .join(File)
            .where(Job.owner == owner, Job.finished_at.is_(None), Job.output_url.is_not(None))
        )
        input_of = dict(session.execute(going).all())
    input_of |= {url: row.input for url, row in rows.items() if row.source and url in there}
    names = defaultdict(list)
    for url, name in input_of.items():
        names[name].append(str(url).removeprefix(request.destination))
    targets = with_names_kept(plan, lambda source: names[source.path]).targets
    _refuse_replacing(targets, input_of)
    model = service.settings.llm.model if request.calls_model else None
    recipe = written.recipe_of(service, request, model, listing.submission)
    inputs, listing.targets = {source.path for source in plan.sources}, []
    for target in targets:
        (source,), row = target.sources, rows.pop(target.path or "", None)
        wanted = (source.path, source.stamp, recipe, there.get(target.path or ""))
        is_done = row and (row.input, row.input_stamp, row.recipe, row.stamp) == wanted
        # With `store`, the job must still be there to review and to search.
        if row and is_done and (row.job_id or not request.store):
            listing.unchanged.append(row.url)
        else:
            listing.targets.append(target)
    if request.drop_repeated and listing.targets:
        # Lines are counted over the files of the batch, so it must have them all.
        listing.targets, listing.unchanged = targets, []
    listing.submission["skipped"] = len(listing.unchanged)
    # Search may still find an input whose output somebody has deleted.
    sync = listing.submission["sync"]
    listing.stale = [
        url
        for url, row in rows.items()
        if row.source == listing.submission["source"]
        and row.input not in inputs
        and (url in there or (sync and row.stamp and row.job_id))
    ]


def _refuse_replacing(targets: list[Target], input_of: dict[str | None, str | None]) -> None:
    """Two sources that both hold a `part-0` must not be cleaned into one place."""
    own = {target.sources[0].path for target in targets}
    rivals = [
        (target, other)
        for target in targets
        if (other := input_of.get(target.path)) and other not in own
    ]
    # An input that is gone was only moved, and is no conflict. Ask about a few, as that is slow.
    for target, other in rivals[:_RIVALS_TRIED]:
        if not is_gone(other):
            raise Conflict(
                f"{target.path} is the output of {other}, and that of {target.sources[0].path} "
                "would replace it: give each source a destination of its own"
            )
