"""Trades a key for a session."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from purify.workers.access import authenticate, require
from purify.workers.api.callers import TheService
from purify.workers.errors.refusals import Conflict
from purify.workers.web import sessions
from purify.workers.web.rendering import page
from purify.workers.web.sessions import Reader, Secret

router = APIRouter()


class SignIn(BaseModel):
    key: str
    by_link: bool = False


@router.get("/signin")
def signin_page() -> Response:
    return page("signin.html")


@router.post("/session")
def sign_in(service: TheService, body: SignIn, secret: Secret = "") -> dict[str, str]:
    caller = authenticate(service, body.key.strip() or "?")
    require(caller, "read")
    current = sessions.find(service, secret)
    if body.by_link and current and current.owner != caller.owner:
        # Or any site could move a visitor into its own account, and receive their next upload.
        raise Conflict(
            f"you are signed in as {current.owner}, and this link's key belongs to "
            f"{caller.owner}. Sign in to switch."
        )
    sessions.end(service, secret)
    return {"secret": sessions.begin(service, caller), "owner": caller.owner}


@router.get("/session")
def who(caller: Reader) -> dict[str, str]:
    access = "admin" if caller.may("admin") else "can write" if caller.may("write") else "read only"
    return {"access": access}


@router.delete("/session")
def sign_out(service: TheService, secret: Secret = "") -> dict[str, str]:
    sessions.end(service, secret)
    return {}
