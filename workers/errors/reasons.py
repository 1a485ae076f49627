"""Words an error for a caller, with the status that HTTP gives it, at any entry point."""

import errno
import logging

from purify.pipelines.core.errors import PurifyError, ServiceError
from purify.workers.errors.faults import DATABASE_FAULTS, describe, is_database_full

log = logging.getLogger(__name__)


def reason(error: Exception) -> tuple[int, str]:
    if isinstance(error, PurifyError):
        return (isinstance(error, ServiceError) and error.status) or 400, str(error)
    log.error("a request could not be served", exc_info=error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return 507, "the service's disk is full"
    if is_database_full(error):
        return 507, describe(error)
    if isinstance(error, OSError):
        return 503, "the service cannot reach its file store now"
    if isinstance(error, DATABASE_FAULTS):
        return 503, "the service cannot reach its database now"
    return 500, "the service failed; its log says where"
