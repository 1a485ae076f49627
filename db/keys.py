"""API keys: who is calling, and what they may do."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from purify.db.models.access import ApiKey

Scope = Literal["read", "write", "admin"]


@dataclass(frozen=True)
class Caller:
    key_id: UUID
    owner: str
    scopes: frozenset[str]

    def may(self, scope: Scope) -> bool:
        return scope in self.scopes or "admin" in self.scopes


def new_secret(prefix: str = "pk_") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(secret: str) -> bytes:
    # The secrets we make have 256 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def ensure_key(
    session: Session, secret: str, owner: str = "default", scopes: Iterable[str] = ("admin",)
) -> ApiKey:
    """Store the key unless it is known. One that was revoked stays revoked."""
    row = insert(ApiKey).values(hash=digest(secret), owner=owner, scopes=sorted(set(scopes)))
    session.execute(row.on_conflict_do_nothing())
    return session.scalars(select(ApiKey).where(ApiKey.hash == digest(secret))).one()


def find_caller(session: Session, secret: str) -> Caller | None:
    key = session.scalar(
        select(ApiKey).where(ApiKey.hash == digest(secret), ApiKey.revoked_at.is_(None))
    )
    return Caller(key.id, key.owner, frozenset(key.scopes)) if key else None


def is_revoked(session: Session, key_id: UUID) -> bool:
    return session.scalar(select(ApiKey.revoked_at).where(ApiKey.id == key_id)) is not None


def revoke_key(session: Session, key_id: UUID) -> bool:
    revoked = func.coalesce(ApiKey.revoked_at, func.now())
    change = update(ApiKey).where(ApiKey.id == key_id).values(revoked_at=revoked)
    return session.scalar(change.returning(ApiKey.id)) is not None
