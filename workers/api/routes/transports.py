"""The route that tells clients where NPLT and RDT listen."""

from fastapi import APIRouter, Request

from purify.workers.api.callers import AnyCaller
from purify.workers.transports.endpoints import Transports

router = APIRouter(prefix="/api", tags=["transports"])


@router.get("/transports")
async def transports(request: Request, _caller: AnyCaller) -> Transports:
    """Where NPLT and RDT listen, or null if off. A null `host` means that of this request."""
    return getattr(request.app.state, "endpoints", Transports())
