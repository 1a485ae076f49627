"""Puts the routes together, and words each kind of error for HTTP."""

import importlib
import pkgutil
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from purify.db.engine import storable
from purify.pipelines.core.errors import PurifyError
from purify.workers.api import routes
from purify.workers.api.envelope import Envelope
from purify.workers.errors.faults import DATABASE_FAULTS
from purify.workers.errors.reasons import reason
from purify.workers.errors.refusals import TooBusy, Unauthorized
from purify.workers.service import Service


class Problem(BaseModel):
    detail: str


def make_app(service: Service) -> FastAPI:
    # FastAPI's own docs pages load scripts from another host.
    app = FastAPI(title="Purify", version=version("purify"), docs_url=None, redoc_url=None)
    app.state.service = service
    problems: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Problem, "description": "Refused"}
    }
    for module in pkgutil.iter_modules(routes.__path__):
        router = importlib.import_module(f"{routes.__name__}.{module.name}").router
        app.include_router(router, responses=problems)
    app.add_middleware(Envelope)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(ClientDisconnect, _cut_off)
    for kind in (PurifyError, *DATABASE_FAULTS, OSError):
        app.add_exception_handler(kind, _refused)
    return app


def _problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": storable(detail)}, status, headers)


async def _refused(_request: Request, error: Exception) -> JSONResponse:
    (status, detail), headers = reason(error), {}
    if isinstance(error, TooBusy):
        headers["Retry-After"] = str(error.retry_after)
    elif isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    elif not isinstance(error, PurifyError):
        headers["Retry-After"] = "30" if status == 507 else "2"
    return _problem(status, detail, headers)


async def _invalid(_request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    causes = (f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}" for cause in error.errors())
    return _problem(422, "; ".join(causes))


async def _cut_off(_request: Request, _error: Exception) -> JSONResponse:
    return _problem(400, "the request was cut off")
