"""Why the service says no. Each entry point (HTTP, NPLT, a tool) words these in its own way."""

from purify.pipelines.core.errors import ServiceError


class Refusal(ServiceError):
    code = 400

    def __init__(self, message: str) -> None:
        super().__init__(message, self.code)


class Unauthorized(Refusal):
    code = 401


class Forbidden(Refusal):
    code = 403


class NotFound(Refusal):
    """Also for what belongs to another owner, whose existence is not told."""

    code = 404


class Conflict(Refusal):
    code = 409


class TooLarge(Refusal):
    code = 413


class TooBusy(Refusal):
    code = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(Refusal):
    code = 503
