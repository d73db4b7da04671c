"""Every error that a caller can get. Each class carries the name of its gRPC status."""

from typing import ClassVar


class ClaimsieveError(Exception):
    code: ClassVar[str] = "INTERNAL"


class InvalidArgumentError(ClaimsieveError):
    code = "INVALID_ARGUMENT"

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field = field
        self.reason = message


class NotFoundError(ClaimsieveError):
    code = "NOT_FOUND"


class AlreadyExistsError(ClaimsieveError):
    code = "ALREADY_EXISTS"


class AbortedError(ClaimsieveError):
    code = "ABORTED"


class FailedPreconditionError(ClaimsieveError):
    code = "FAILED_PRECONDITION"


class ResourceExhaustedError(ClaimsieveError):
    code = "RESOURCE_EXHAUSTED"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        """`retry_after` is in seconds, and None if trying again will not help."""
        super().__init__(message)
        self.retry_after = retry_after


class UnauthenticatedError(ClaimsieveError):
    code = "UNAUTHENTICATED"


class PermissionDeniedError(ClaimsieveError):
    code = "PERMISSION_DENIED"


class UnavailableError(ClaimsieveError):
    code = "UNAVAILABLE"


class UnimplementedError(ClaimsieveError):
    code = "UNIMPLEMENTED"


class DeadlineExceededError(ClaimsieveError):
    code = "DEADLINE_EXCEEDED"


def error_for(code: str, message: str, field: str = "", retry_after: float | None = None) -> ClaimsieveError:
    """Rebuild the error that crossed the network as a status."""
    if code == InvalidArgumentError.code:
        return InvalidArgumentError(message.removeprefix(f"{field}: "), field)
    if code == ResourceExhaustedError.code:
        return ResourceExhaustedError(message, retry_after)
    for kind in ClaimsieveError.__subclasses__():
        if kind.code == code:
            return kind(message)
    return ClaimsieveError(message)
