"""The `collibra` target's canary, which tests our assumptions on one scratch asset."""

from collections.abc import Generator

from catalog_sync.config.load import Job
from catalog_sync.model.canary import Canary, Observation
from catalog_sync.runtime.services import Services
from catalog_sync.systems.collibra.canary.observations import observe_scratch_asset
from catalog_sync.systems.collibra.canary.scratch_asset import NAME_PREFIX, ScratchAsset
from catalog_sync.systems.collibra.client import Client
from catalog_sync.systems.collibra.settings import CollibraConnection, CollibraTargetSettings


def create_canary(
    job: Job,
    settings: CollibraTargetSettings,
    connection: CollibraConnection,
    services: Services,
    _table: str | None,
) -> Canary:
    """The user can create assets, so `--canary-table` is not needed."""

    def run_canary() -> Generator[Observation]:
        scratch = ScratchAsset(job, settings, Client(connection, services))
        scratch.remove()  # left by a canary that was killed
        try:
            yield from observe_scratch_asset(scratch)
        finally:
            scratch.remove()

    return Canary(
        f"Creates the asset {NAME_PREFIX}* under the System {settings.system}, edits it, and "
        "deletes it. It then creates and deletes it once more. Collibra's history keeps these "
        "changes, and its import jobs include one with an intended error.",
        run_canary,
    )
