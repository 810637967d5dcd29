"""The names of an instance's resources, which Terraform derives in the same way."""

from collections.abc import Callable

from catalog_sync.config.schema import CloudSettings
from catalog_sync.errors import ServiceError, StorageError
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.calls import Caller
from catalog_sync.runtime.google import Identity, google_errors, grpc_client, identity

CALL_SECONDS = 60


class Platform:
    def __init__(self, settings: CloudSettings, instance: str) -> None:
        self.settings = settings
        project, region = settings.project, settings.region
        self.prefix = prefix = f"catalog-sync-{instance}"
        self.location = f"projects/{project}/locations/{region}"
        self.database = f"projects/{project}/databases/{prefix}"
        self.bucket = settings.bucket or f"{project}-{prefix}"
        self.topic = f"projects/{project}/topics/{prefix}-events"
        self.work_url = f"https://{region}-{project}.cloudfunctions.net/{prefix}-work"
        self.invoker = f"csync-{instance}-invoke@{project}.iam.gserviceaccount.com"
        self._caller = Caller(
            "platform", Tally(), settings.retry_wait, lambda: self.identity.renew()
        )

    @property
    def identity(self) -> Identity:
        return identity(self.settings.credentials)

    def for_job(self, job: str) -> str:
        return f"{self.prefix}-{job.replace('_', '-')}"

    def client[T](self, kind: type[T], service: str) -> T:
        return grpc_client(kind, getattr(self.settings.endpoints, service), self.identity)

    def call[T](self, what: str, send: Callable[[], T]) -> T:
        """A failure here is ours, never the source's or the target's, so it ends the step."""

        def attempt() -> T:
            with google_errors(what):
                return send()

        try:
            return self._caller.call(what, attempt)
        except ServiceError as error:
            raise StorageError(
                f"{error} Check the config's `cloud` section, and that Terraform has been applied."
            ) from None
