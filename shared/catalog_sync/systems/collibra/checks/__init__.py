"""What `check` asks of Collibra, as a target and as a source."""

from functools import cache, partial

from catalog_sync.config.load import Job
from catalog_sync.errors import DeniedError, NotFoundError, UnauthenticatedError
from catalog_sync.model.annotations import SCHEMA
from catalog_sync.model.checks import (
    SLOW,
    Answer,
    Probe,
    Stops,
    assumption,
    counted,
    failed,
    passed,
    sign_in,
)
from catalog_sync.runtime.services import Services
from catalog_sync.systems.collibra.checks.activities import Activities
from catalog_sync.systems.collibra.checks.assignments import Assignments
from catalog_sync.systems.collibra.checks.permissions import (
    CLASSIFICATION_PERMISSIONS,
    TARGET_PERMISSIONS,
    Permissions,
)
from catalog_sync.systems.collibra.client import REST, Client, Reference
from catalog_sync.systems.collibra.governance.stewardship import RATING, Stewardship
from catalog_sync.systems.collibra.graph import Graph, Selection, by_id
from catalog_sync.systems.collibra.imports import JOBS, UNDER_WAY
from catalog_sync.systems.collibra.keeper import CLASSIFICATIONS
from catalog_sync.systems.collibra.linker import check_servers
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.schema_index import SchemaIndex
from catalog_sync.systems.collibra.settings import (
    CollibraConnection,
    CollibraSourceSettings,
    CollibraTargetSettings,
)


class _User(Reference, rename="camel"):
    user_name: str = ""


def target(
    job: Job, settings: CollibraTargetSettings, connection: CollibraConnection, services: Services
) -> list[Probe]:
    client = Client(connection, services)
    model = cache(lambda: Metamodel(client, job, settings))
    assignments = Assignments(client, job, settings, model)
    permissions = Permissions(client)

    def named() -> Answer:
        check_servers(job, settings, model(), SchemaIndex(Graph(client), model()))
        domains = counted(len(model().domains), "domain")
        return passed(f"the System {model().system.name}, {domains}, statuses and attributes exist")

    def import_jobs() -> Answer:
        try:
            client.get(JOBS, object, state=UNDER_WAY, type="IMPORT", user=model().user)
        except (DeniedError, NotFoundError) as error:
            return failed(f"{error}.", "Ask an administrator to let the user read its own jobs.")
        return passed("they can be followed")

    def in_domains() -> list[Answer]:
        domains = {its_id: model().domains[its_id] for its_id in assignments.placed}
        return [*permissions.in_domains(model().user, domains, bool(model().owner_role))]

    return [
        *_access(client, settings.system),
        Probe("Global permissions", partial(permissions.check_global, TARGET_PERMISSIONS)),
        Probe("System and ids", named, Stops.THE_REST, SLOW),
        Probe("Import jobs", import_jobs),
        Probe("Types", assignments.types, Stops.THE_REST),
        Probe("Domain permissions", in_domains, seconds=SLOW),
        Probe("Domain types", assignments.domains, seconds=SLOW),
        Probe("Assignments", assignments.characteristics, seconds=SLOW),
    ]


def source(
    job: Job, settings: CollibraSourceSettings, connection: CollibraConnection, services: Services
) -> list[Probe]:
    client = Client(connection, services)
    stewardship = cache(lambda: Stewardship(job, settings, client, services.tally))
    activities, asked = Activities(client), {kind for kind, _ in job.target.details()}
    required = CLASSIFICATION_PERMISSIONS if "classification" in asked else {}

    def named() -> Answer:
        return passed(f"the System {stewardship().system.name}, and all that the mappings name")

    def assets() -> Answer:
        tree = stewardship().tree
        databases = tree.databases()
        if next(tree.children(stewardship().selection, databases, SCHEMA), None):
            return passed(f"{counted(len(databases), 'database')}, with schemas")
        cause = f"Collibra shows no schema under the System {stewardship().system.name}."
        fix = "Check `source.system`, and that the user may view its assets."
        return failed(cause, f"{fix} If another job fills it, run that first.")

    def readable(name: str, path: str) -> Probe:
        def ask() -> Answer:
            try:
                client.get(path, object, limit=1)
            except (DeniedError, NotFoundError) as error:
                return failed(f"{error}.", "Let the user view them, or remove their mapping.")
            return passed("they can be read")

        return Probe(name, ask)

    return [
        *_access(client, settings.system),
        Probe("Global permissions", partial(Permissions(client).check_global, required)),
        Probe("Activities", activities.readable, seconds=SLOW),
        assumption("Activity shape", activities.shape),
        assumption("Activity times", activities.window),
        assumption("Activity subject", activities.subject),
        *[readable("Ratings", f"{REST}/ratings")] * (RATING in asked),
        *[readable("Classifications", CLASSIFICATIONS)] * ("classification" in asked),
        Probe("System and ids", named, Stops.THE_REST, SLOW),
        Probe("Assets", assets, seconds=SLOW),
    ]


def _access(client: Client, system: str) -> list[Probe]:
    def signed_in() -> Answer:
        try:
            user = client.get(f"{REST}/users/current", _User)
        except (UnauthenticatedError, DeniedError, NotFoundError) as error:
            return failed(
                f"{error}.", f"Check the connection's url and credentials{client.url_hint}."
            )
        return passed(f"as {user.user_name or user.id}")

    def graph() -> Answer:
        try:
            list(Graph(client).find("assets", Selection(Reference, ""), [system], by_id))
        except DeniedError as error:
            return failed(f"{error}.", "Ask an administrator to let the user query it.")
        return passed("it answers")

    return [sign_in(signed_in), Probe("Knowledge Graph", graph)]
