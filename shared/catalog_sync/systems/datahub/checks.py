"""What `check` asks of DataHub."""

from functools import cache
from itertools import chain, islice

from catalog_sync.config.load import Job
from catalog_sync.errors import DeniedError, NotFoundError
from catalog_sync.model.checks import (
    SLOW,
    Answer,
    Probe,
    assumption,
    counted,
    failed,
    passed,
    sign_in,
    untested,
    warning,
)
from catalog_sync.runtime.services import Services
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.assets import Assets
from catalog_sync.systems.datahub.client import Client
from catalog_sync.systems.datahub.entities import Entity
from catalog_sync.systems.datahub.names import get_object_name
from catalog_sync.systems.datahub.polling import Poller
from catalog_sync.systems.datahub.selection import Selector
from catalog_sync.systems.datahub.settings import DataHubConnection, DataHubSettings

SAMPLE = 50
_NO_DATASET = "search finds no dataset."
_GRANT = "Give the token's user a policy that may search for entities and view them."


def source(
    job: Job, settings: DataHubSettings, connection: DataHubConnection, services: Services
) -> list[Probe]:
    client = Client(connection, services)
    selector = Selector(job, settings, client, services.ids)
    assets = Assets(job, client, selector.platforms)
    aspects = assets.aspects[urns.DATASET]

    @cache
    def get_sample() -> list[Entity]:
        """Reads on past empty pages, and past other platforms if the server ignores the filter."""
        datasets = chain.from_iterable(assets.dataset_pages())
        return list(islice((e for e in datasets if assets.datasets.is_table(e.urn)), SAMPLE))

    def signed_in() -> Answer:
        try:
            client.search(urns.DATASET, [], None, 1)
        except NotFoundError as error:
            return failed(f"{error}.", "Put the address of GMS in `url`. It often ends in /gms.")
        except DeniedError as error:
            return failed(f"{error}.", _GRANT)
        return passed(connection.url)

    def search() -> Answer:
        if sample := get_sample():
            count = f"{'at least ' * (len(sample) == SAMPLE)}{counted(len(sample), 'dataset')}"
            return passed(f"{count} on the target's platforms")
        cause = "Search finds no dataset on these platforms, so nothing is synced."
        return warning(cause, "Ingest them into DataHub first.", selector.platforms)

    def entities() -> Answer:
        if not (asked := {entity.urn for entity in get_sample()}):
            return untested(_NO_DATASET.capitalize())
        try:
            found = {entity.urn for entity in client.read(urns.DATASET, asked, aspects)}
        except DeniedError as error:
            return failed(f"{error}.", _GRANT)
        if lacking := asked - found:
            cause = "Search lists datasets that DataHub's store does not give."
            return warning(cause, "If that lasts, restore DataHub's search indices.", lacking)
        return passed(f"{len(found)} read by URN")

    def check_selection() -> Answer:
        selection, _ = selector.scan(assets.containers())
        if not selection.instances:
            return untested(_NO_DATASET.capitalize())
        return passed(
            "; ".join(
                f"{platform}: {f'the instance {instance}' if instance else 'no instance'}"
                for platform, instance in sorted(selection.instances.items())
            )
        )

    def events() -> Answer:
        Poller(client, services.tally).create_cursor()
        return passed("the change log can be polled")

    def names() -> Answer:
        if not (found := get_sample()):
            return untested(_NO_DATASET)
        if odd := [entity.urn for entity in found if not get_object_name(entity)]:
            return warning("these URNs name no object of the target, so they are skipped.", "", odd)
        return passed(f"each URN has the form of an object's name, in a sample of {len(found)}")

    return [
        sign_in(signed_in),
        Probe("Search", search, seconds=SLOW),
        Probe("Entities", entities, seconds=SLOW),
        Probe("Instance and environments", check_selection, seconds=SLOW),
        Probe("Events API", events),
        assumption("Dataset URNs", names),
    ]
