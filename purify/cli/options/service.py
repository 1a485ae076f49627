"""How the commands that are part of the service find it."""

import functools
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from purify.cli.options.flags import llm_options
from purify.pipelines.options.llm import LlmSettings

if TYPE_CHECKING:
    from purify.workers.service import Service


@contextmanager
def open_service(
    llm: LlmSettings | None = None, *, any_schema: bool = False
) -> Iterator["Service"]:
    from purify.workers.service import Service
    from purify.workers.settings import ServiceSettings

    with closing(Service(ServiceSettings.from_env(llm))) as service:
        if not any_schema:
            service.check_schema()
        yield service


def server_process(command: Callable[..., None]) -> Callable[..., None]:
    """Add the LLM's flags, start the log, and pass the command a `service` that is ready."""

    @functools.wraps(command)
    def with_service(llm: LlmSettings, **flags: Any) -> None:
        from purify.workers import logs

        with open_service(llm) as service:
            logs.set_up()
            command(service=service, **flags)

    return llm_options(with_service)
