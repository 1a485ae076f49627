"""What routes ask for in their signatures: the service, and a caller with the right scope."""

from typing import Annotated, cast

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from purify.db.keys import Caller
from purify.workers.access import authenticate, require
from purify.workers.service import Service

_bearer = HTTPBearer(auto_error=False, description="An API key.")


async def _service(request: Request) -> Service:
    return cast(Service, request.app.state.service)


TheService = Annotated[Service, Depends(_service)]


def _caller(
    service: TheService, sent: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    return authenticate(service, sent.credentials if sent else None)


AnyCaller = Annotated[Caller, Depends(_caller)]


async def _reader(caller: AnyCaller) -> Caller:
    require(caller, "read")
    return caller


async def _writer(caller: AnyCaller) -> Caller:
    require(caller, "write")
    return caller


Reader = Annotated[Caller, Depends(_reader)]
Writer = Annotated[Caller, Depends(_writer)]
