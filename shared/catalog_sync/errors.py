"""Every error that catalog-sync expects. Each message names the cause and, where known, the fix."""


class SyncError(Exception):
    """Anything that a user should see as a message, not as a traceback."""

    code = "service"  # as a run's problem


class ConfigError(SyncError):
    """Mistakes in what the user wrote or typed, each as `place: cause and fix`."""

    code = "config"

    def __init__(self, *mistakes: str) -> None:
        super().__init__("\n".join(mistakes))
        self.mistakes = mistakes


class StorageError(SyncError):
    """State, a snapshot or the journal cannot be read or written."""

    code = "storage"


class BusyError(SyncError):
    """Someone else holds the lease that this work needs."""

    code = "busy"


class LeaseLostError(SyncError):
    """Our lease passed to someone else, so nothing more may be written."""

    code = "lease-lost"


class PausedError(SyncError):
    """An operator has paused the job."""

    code = "paused"


class OutOfTimeError(SyncError):
    """The worker's time is up. What it wrote is recorded, and another does the rest."""


class ServiceError(SyncError):
    """A call to an outside service failed."""


class TransientError(ServiceError):
    """The same call may succeed later."""


class CallTimeoutError(TransientError):
    """The service took too long to answer, so a smaller request may succeed."""


class QuotaError(TransientError):
    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TlsError(ServiceError):
    """The TLS handshake failed in a way that no retry can fix, and nothing was sent."""


class UnauthenticatedError(ServiceError):
    """The credentials are wrong or have expired."""


class DeniedError(ServiceError):
    """The credentials lack a permission."""


class NotFoundError(ServiceError):
    """The service says that the thing does not exist."""


class RefusedError(ServiceError):
    """The request is at fault, so a smaller batch may succeed."""


class ExistsError(RefusedError):
    """The service already has what was to be created."""


def error_for_status(status: int, message: str, retry_after: float = 0) -> ServiceError:
    """The error for an HTTP status, or for the HTTP twin of a gRPC code."""
    if status == 429:
        return QuotaError(message, retry_after)
    if status in (408, 504, 524):  # 524 is Cloudflare's gateway timeout
        return CallTimeoutError(message)
    if status == 499 or (status >= 500 and status != 501):
        return TransientError(message)
    kinds = {401: UnauthenticatedError, 403: DeniedError, 404: NotFoundError, 409: ExistsError}
    return kinds.get(status, RefusedError)(message)
