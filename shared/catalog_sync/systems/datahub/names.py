"""Finds the warehouse object that a dataset or container stands for."""

from typing import NamedTuple

from catalog_sync.model.items import Ref
from catalog_sync.model.names import Name
from catalog_sync.model.tables.identity import TableIdentity
from catalog_sync.model.tables.urns import DatasetUrn
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.entities import Entity

_PLATFORMS_BY_SYSTEM = {"cloudsql_mysql": "cloudsql", "vertex_ai": "vertexai"}


class ObjectName(NamedTuple):
    """An entity's object, with the platform instance as the identity's `server`."""

    identity: TableIdentity
    environment: str  # empty for a container that names none

    @property
    def ref(self) -> Ref:
        return urns.asset_ref(self.identity.platform, self.identity.path)


def get_object_name(entity: Entity) -> ObjectName | None:
    """Returns None for an entity that no target has an object for, such as a project."""
    if dataset := DatasetUrn.parse(entity.urn):
        identity = dataset.get_identity(
            entity.declared_instance, entity.info.name or "", entity.schema_path
        )
        return identity and ObjectName(identity, dataset.environment)
    return _get_container_name(entity)


def is_name_ambiguous(entity: Entity) -> bool:
    """Whether a Snowflake dataset's name has more dots than its declared instance explains."""
    dataset = DatasetUrn.parse(entity.urn)
    if not dataset or dataset.platform != "snowflake":
        return False
    name = dataset.name.lower().removeprefix(f"{entity.declared_instance.lower()}.")
    return name.count(".") > 2


def get_true_case_path(path: Name, entity: Entity) -> Name:
    """Restores the letter case of `path` as far as the entity's properties record it."""
    true_name = ".".join(path)
    for recorded in (entity.info.name, entity.info.qualified_name):
        suffix = (recorded or "")[-len(true_name) :]
        if suffix and true_name[-len(suffix) :].lower() == suffix.lower():
            true_name = true_name[: -len(suffix)] + suffix
    parts, start = [], 0
    for part in path:
        parts.append(true_name[start : start + len(part)])
        start += len(part) + 1
    return tuple(parts)


def _get_container_name(entity: Entity) -> ObjectName | None:
    properties = entity.info.custom_properties
    environment = entity.info.env or properties.get("env", "")
    if qualified := properties.get("dataplex_fully_qualified_name"):
        system, _, name = qualified.partition(":")
        platform = _PLATFORMS_BY_SYSTEM.get(system, system)
        path = name.rsplit(".", 1) if platform == "bigquery" else name.split(".")
    else:
        aspect = entity.data_platform_instance
        platform = urns.id_of(aspect.value.platform) if aspect else properties.get("platform", "")
        keys = ("database", "schema") if platform == "snowflake" else ("project_id", "dataset_id")
        path = [properties.get(key, "") for key in keys]
    if len(path) < 2 or not all(path):
        return None
    instance = entity.declared_instance
    # Older sources store the environment in the custom property `instance`.
    if not instance and properties.get("instance") not in (environment, *urns.ENVIRONMENTS):
        instance = properties.get("instance", "")
    if platform != "snowflake" and instance.lower() == path[0].lower():
        instance = ""  # BigQuery's source can declare the project as the instance
    return ObjectName(TableIdentity(platform, instance, tuple(path)), environment)
