"""What this Collibra calls things. Loading it checks every id in the job's settings."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from catalog_sync.config.filters import DEFAULT_DOMAIN
from catalog_sync.config.load import Job
from catalog_sync.config.validation import suggest
from catalog_sync.errors import ConfigError, NotFoundError, ServiceError, UnauthenticatedError
from catalog_sync.systems.collibra.assignments import AssignmentReader
from catalog_sync.systems.collibra.client import REST, Client, Reference
from catalog_sync.systems.collibra.graph import Graph, Selection, by_id
from catalog_sync.systems.collibra.settings import CollibraTargetSettings
from catalog_sync.systems.collibra.values import AttributeType, MultilineAttributeType
from catalog_sync.systems.collibra.vocabulary import (
    ATTRIBUTES,
    FALLBACK_DESCRIPTION,
    PIPELINE,
    PIPELINE_ATTRIBUTES,
)


class Named(Reference):
    name: str


class _Type(Reference, rename="camel"):
    name: str = ""
    public_id: str = ""
    parent: Reference | None = None


class _System(Named):
    type: Named
    domain: Named


class _ByPublicId[T: _Type | AttributeType](dict[str, T]):
    def __missing__(self, public_id: str) -> T:
        raise ServiceError(
            f"This Collibra has no type with the public id {public_id}. "
            "It comes with Collibra's Catalog; ask an administrator to restore it."
        )


class Types:
    def __init__(self, client: Client, job: Job) -> None:
        self._job = job
        self._mistakes: list[str] = []
        try:
            asset_types = client.everything(f"{REST}/assetTypes", _Type)
        except (UnauthenticatedError, NotFoundError) as error:
            fix = f"Check the connection's url and credentials{client.url_hint}."
            raise ServiceError(f"{error}. {fix}") from None
        self.asset_types = _by_public_id(asset_types)
        self.asset_type_by_id = {kind.id: kind for kind in asset_types}
        self.relation_types = _by_public_id(client.everything(f"{REST}/relationTypes", _Type))
        self.relation_names = {kind.id: name for name, kind in self.relation_types.items()}
        self.attribute_types = client.everything(f"{REST}/attributeTypes", AttributeType)

    def type_name(self, type_id: str) -> str:
        kind = self.asset_type_by_id.get(type_id)
        return (kind and kind.public_id) or type_id

    def get_type_id(self, type_name: str) -> str:
        """The inverse of `type_name`."""
        return type_name if type_name in self.asset_type_by_id else self.asset_types[type_name].id

    def is_kind_of(self, type_id: str, public_id: str) -> bool:
        return any(kind.public_id == public_id for kind in self.lineage(type_id))

    def lineage(self, type_id: str) -> Iterator[_Type]:
        """The type, and then each above it."""
        kind = self.asset_type_by_id.get(type_id)
        while kind:
            yield kind
            kind = self.asset_type_by_id.get(kind.parent.id) if kind.parent else None

    def checked_system(self, client: Client, system: str, side: str) -> _System:
        """Raises ConfigError with every mistake that was noted."""
        try:
            found = client.get(f"{REST}/assets/{system}", _System)
            cause = f"{found.name} is a {found.type.name}, not a System"
            fits = self.is_kind_of(found.type.id, "System")
        except NotFoundError:
            cause = f"Collibra has no asset {system}, or does not show it to this user"
            fits = False
        if not fits:
            self.mistake(f"{cause}. Copy the id from a System asset's address.", side, "system")
        if self._mistakes:
            raise ConfigError(*self._mistakes)
        return found

    def find[C: Named | _Type | AttributeType](
        self, what: str, written: str, choices: Sequence[C], setting: str
    ) -> C:
        """By id, public id or name."""
        for spelled in (str, _loosely):
            for choice in choices:
                if spelled(written) in map(
                    spelled, (choice.id, choice.name, getattr(choice, "public_id", ""))
                ):
                    return choice
        fix = suggest(written, (choice.name for choice in choices))
        self.mistake(f"Collibra has no {what} `{written}`. {fix}", "target", setting)
        return choices[0]  # never used, since the mistakes are then raised together

    def mistake(self, text: str, *keys: Any) -> None:
        self._mistakes.append(f"{self._job.place(*keys)}: {text}")


class Metamodel(Types):
    """With what the target's settings name."""

    def __init__(self, client: Client, job: Job, settings: CollibraTargetSettings) -> None:
        super().__init__(client, job)
        self.user = client.get(f"{REST}/users/current", Reference).id
        statuses = client.everything(f"{REST}/statuses", Named)
        self.statuses = {row.id: row.name for row in statuses}
        self.status = self.find("status", settings.status, statuses, "status").id
        self.missing_status = self.find(
            "status", settings.missing_status, statuses, "missing_status"
        ).id
        standard = _by_public_id(self.attribute_types)
        # By field name, for every attribute that this job writes.
        self.attributes = {f"attribute:{name}": standard[name] for name in ATTRIBUTES}
        self.attributes[FALLBACK_DESCRIPTION] = MultilineAttributeType(
            **asdict(standard["Description"])
        )
        self.assignments = AssignmentReader(client, self.lineage)
        self.pipeline_type = self.owner_role = ""
        if job.source.reads_pipelines:
            self.attributes |= {f"attribute:{n}": standard[n] for n in PIPELINE_ATTRIBUTES.values()}
            self.pipeline_type = self._pipeline_type(settings.dag_type)
            if settings.owner_role:
                roles = client.everything(f"{REST}/roles", Named)
                self.owner_role = self.find("role", settings.owner_role, roles, "owner_role").id
        self._add_properties(settings, {kind.id: kind for kind in self.attribute_types})
        self.domains = self._domains(Graph(client), settings.dag_domain)
        self.system = self.checked_system(client, settings.system, "target")
        self.domains[self.system.domain.id] = self.system.domain.name

    def _pipeline_type(self, written: str) -> str:
        standard = self.asset_types[PIPELINE]
        others = (kind for kind in self.asset_type_by_id.values() if kind is not standard)
        kind = self.find("asset type", written, [standard, *others], "dag_type")
        if not self.is_kind_of(kind.id, PIPELINE):
            cause = f"a {kind.name} can have no source and target tables"
            fix = f"Use {standard.name}, or a type that you add below it."
            self.mistake(f"{cause}. {fix}", "target", "dag_type")
        return self.type_name(kind.id)

    def _add_properties(
        self, settings: CollibraTargetSettings, by_id: dict[str, AttributeType]
    ) -> None:
        standard = {kind.id for kind in self.attributes.values()}
        for block, mapping in settings.properties.blocks().items():
            for name, attribute in mapping.items():
                at = "target", "properties", block, name
                if attribute not in by_id:
                    fix = "Copy its id from Settings > Operating model > Attribute types."
                    self.mistake(f"Collibra has no attribute type {attribute}. {fix}", *at)
                elif attribute in standard:
                    cause = f"{by_id[attribute].name} is not free for `{name}`"
                    self.mistake(f"{cause}. Map it to an attribute type of its own.", *at)
                else:
                    self.attributes[f"property:{attribute}"] = by_id[attribute]

    def _domains(self, graph: Graph, dag_domain: str | None) -> dict[str, str]:
        rules = [rule for rule in self._job.filters.includes if rule.domain != DEFAULT_DOMAIN]
        ids = sorted({str(rule.domain) for rule in rules}.union(filter(None, [dag_domain])))
        found = graph.find("domains", Selection(Named, "name"), ids, by_id)
        names = {domain.id: domain.name for domain in found}
        self._mistakes += [
            f"{rule.place}: the rule `{rule.text}` names the domain {rule.domain}, which Collibra "
            "does not have or does not show to this user. Copy the id from the domain's address."
            for rule in rules
            if rule.domain not in names
        ]
        if dag_domain and dag_domain not in names:
            cause = f"Collibra has no domain {dag_domain}, or does not show it to this user"
            self.mistake(f"{cause}. Copy the id from the domain's address.", "target", "dag_domain")
        return names


def _by_public_id[T: _Type | AttributeType](types: list[T]) -> _ByPublicId[T]:
    return _ByPublicId({kind.public_id: kind for kind in types})


def _loosely(name: str) -> str:
    """A name that was copied from a page may have no-break spaces."""
    return " ".join(name.split()).casefold()
