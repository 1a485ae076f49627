"""The one exception tree. Every message is written for the user who will read it."""


class PurifyError(Exception):
    """The base of every error that Purify raises on purpose."""


class SettingsError(PurifyError):
    """The call is wrong: a missing, unknown or contradictory setting."""


class InputError(PurifyError):
    """A file cannot be read. The message names the file, the place and the cause."""


class StoreAway(InputError):
    """An object store cannot be reached, or keeps failing. The file itself may be sound."""


class JudgeError(PurifyError):
    """A document got no verdict, so it must not be passed on as cleaned."""


class ModelError(PurifyError):
    """The key, model or address is wrong, so that no document can be judged."""


class ModelAway(ModelError):
    """The server cannot be reached, or keeps failing. It may be wrongly named, or only down."""


class Paused(PurifyError):
    """The budget or the provider's quota is used up. The run can be resumed."""


class ServiceError(PurifyError):
    """The service refused a request or could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class NotYet(PurifyError):
    """The answer is on its way, as in a provider's batch. Ask again after `seconds`."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"not ready; ask again in {seconds:g} s")
        self.seconds = seconds
