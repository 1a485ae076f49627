"""A batch whose files are uploaded one by one."""

from uuid import UUID, uuid4

from purify.db.engine import storable
from purify.db.keys import Caller
from purify.db.models.files import Batch
from purify.workers.service import Service


def create(service: Service, caller: Caller, name: str, files: int | None = None) -> UUID:
    with service.transaction() as session:
        batch = Batch(id=uuid4(), owner=caller.owner, name=storable(name), announced=files)
        session.add(batch)
    return batch.id
