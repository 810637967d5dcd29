"""Selects the platform instance and the environments whose entities count for a job."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import msgspec
from msgspec import Struct

from catalog_sync.config.load import Job
from catalog_sync.errors import ConfigError
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.registry import IdRegistry
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.client import Client
from catalog_sync.systems.datahub.entities import Entity
from catalog_sync.systems.datahub.names import ObjectName, get_object_name
from catalog_sync.systems.datahub.settings import DataHubSettings

_PAGE_SIZE = 2000
_NO_INSTANCE = ""


class Census(Struct):
    """The platform instances, by platform, and the environments that DataHub's entities use."""

    dataset_instances: dict[str, set[str]] = {}
    container_instances: dict[str, set[str]] = {}
    environments: set[str] = set()

    def add_entity(self, entity: Entity, platforms: list[str]) -> bool:
        """Returns whether the entity has an instance or environment that was not yet known."""
        name = None if entity.is_removed else get_object_name(entity)
        if not name or name.identity.platform not in platforms:
            return False
        is_dataset = urns.kind_of(entity.urn) == urns.DATASET
        by_platform = self.dataset_instances if is_dataset else self.container_instances
        instances = by_platform.setdefault(name.identity.platform, set())
        is_new = name.identity.server not in instances or name.environment not in self.environments
        instances.add(name.identity.server)
        self.environments.add(name.environment)
        return is_new


class Selection:
    """The outcome of a job's settings for one census. Raises ConfigError if they do not fit it."""

    def __init__(self, job: Job, settings: DataHubSettings, census: Census) -> None:
        self._job = job
        self._platforms = _get_platforms(job)
        self._setting = settings.platform_instance
        self._census = census
        known = census.environments - {""}
        self.environments = settings.environments or [
            *urns.ENVIRONMENTS,
            *sorted(known.difference(urns.ENVIRONMENTS)),
        ]
        if missing := [name for name in settings.environments or () if name not in known]:
            raise ConfigError(
                f"{job.place('source', 'environments')}: no dataset on the target's platforms is "
                f"in the environment `{missing[0]}`. DataHub has: {_format_names(known)}."
            )
        available = census.container_instances | census.dataset_instances
        named = {*chain(*census.container_instances.values(), *available.values())}
        if self._setting is not None and not _find_instance(self._setting, named):
            raise ConfigError(
                f"{job.place('source', 'platform_instance')}: no dataset on the target's platforms "
                f'has the instance "{self._setting}". DataHub has: {_format_names(named)}.'
            )
        self.instances = {
            platform: self._select_instance(platform, instances)
            for platform, instances in available.items()
        }

    def get_name(self, entity: Entity) -> ObjectName | None:
        """Returns the entity's object if its platform, instance and environment are selected."""
        name = get_object_name(entity)
        if not name or name.environment not in (*self.environments, ""):
            return None
        platform, instance, _ = name.identity
        if platform not in self._platforms:
            return None
        # The census lacks a platform whose last dataset has just been deleted.
        if instance.lower() == self.instances.get(platform, self._setting or "").lower():
            return name
        # Containers can lack the instance that the names of all their datasets start with.
        is_unclaimed = _NO_INSTANCE not in self._census.dataset_instances.get(platform, ())
        is_container = urns.kind_of(entity.urn) == urns.CONTAINER
        return name if is_container and not instance and is_unclaimed else None

    def get_better_environments(self, environment: str) -> list[str]:
        """Returns the environments in use that take precedence over `environment`."""
        first, *better = self.environments[: self.environments.index(environment) + 1]
        in_use = [first, *(name for name in better if name in self._census.environments)]
        return [name for name in in_use if name != environment]

    def report_skipped_instances(self, tally: Tally) -> None:
        skipped = [
            f"{platform}: {instance}"
            for platform, instances in self._census.dataset_instances.items()
            for instance in instances
            if instance.lower() != self.instances[platform].lower()
        ]
        if skipped and self._setting is None:
            message = (
                "These platform instances are skipped. `source.platform_instance` selects one."
            )
            tally.notice("other-instances", message, *skipped)

    def _select_instance(self, platform: str, instances: set[str]) -> str:
        in_containers = self._census.container_instances.get(platform, set())
        if self._setting is not None and (
            matches := _find_instance(self._setting, instances)
            or _find_instance(self._setting, in_containers)
        ):
            return matches[0]
        if _NO_INSTANCE in instances or len({name.lower() for name in instances}) == 1:
            return min(instances)
        raise ConfigError(
            f"{self._job.place('source')}: DataHub has `{platform}` datasets of several platform "
            f"instances: {_format_names(instances)}. Set `source.platform_instance` to the one "
            "that the target connects to."
        )


class Selector:
    """Stores the census of each full run, so that events select the same entities."""

    def __init__(
        self, job: Job, settings: DataHubSettings, client: Client, ids: IdRegistry
    ) -> None:
        self.platforms = _get_platforms(job)
        self._job = job
        self._settings = settings
        self._client = client
        self._ids = ids
        self._census_key = f"census of {job.name}"
        self._instances_key = f"platform instances of {job.name}"

    def scan(self, containers: Iterable[Entity]) -> tuple[Selection, dict[str, list[str]]]:
        """Takes a new census. Also returns the ingested mixed-case URNs, by their lower case."""
        census, spellings = Census(), defaultdict[str, list[str]](list)
        pages = self._client.scroll(
            urns.DATASET,
            ["datasetProperties", "dataPlatformInstance", "container"],
            {"platform": urns.get_platform_urns(self.platforms)},
            _PAGE_SIZE,
        )
        for entity in chain(containers, chain.from_iterable(pages)):
            census.add_entity(entity, self.platforms)
            if entity.dataset_properties and (lowered := urns.lower_name(entity.urn)) != entity.urn:
                spellings[lowered].append(entity.urn)
        self._save_census(census)
        return self._select(census), spellings

    def load_selection(self, entities: Iterable[Entity] = ()) -> Selection | None:
        """Selects by the stored census and `entities`. Returns None if a new scan is needed."""
        if not (stored := self._ids.get(self._census_key)):
            return None
        census = msgspec.json.decode(stored["census"], type=Census)
        if sum(census.add_entity(entity, self.platforms) for entity in entities):
            self._save_census(census)
        try:
            return self._select(census)
        except ConfigError:  # the stored census may be out of date
            return None

    def _save_census(self, census: Census) -> None:
        encoded = msgspec.json.encode(census, order="deterministic").decode()
        self._ids.update(self._census_key, lambda _: {"census": encoded})

    def _select(self, census: Census) -> Selection:
        """Refuses a default that moves to another instance, which is usually another account."""
        selection = Selection(self._job, self._settings, census)
        previous = self._ids.get(self._instances_key)
        current = {platform: selection.instances[platform] for platform in census.dataset_instances}
        for platform, instance in current.items():
            earlier = previous.get(platform, instance)
            if self._settings.platform_instance is None and earlier.lower() != instance.lower():
                raise ConfigError(
                    f"{self._job.place('source')}: the job has read the `{platform}` instance "
                    f'"{earlier}" so far, but the default is now "{instance}". Set '
                    '`source.platform_instance` to the one that the target connects to, or to "" '
                    "for datasets without an instance."
                )
        if previous | current != previous:
            self._ids.update(self._instances_key, lambda stored: stored | current)
        return selection


def _get_platforms(job: Job) -> list[str]:
    return sorted(name for kind, name in job.target.details() if kind == "platform")


def _find_instance(setting: str, instances: Iterable[str]) -> list[str]:
    """Ignores letter case, since a source may lower-case the instance in URNs."""
    return sorted(name for name in instances if name.lower() == setting.lower())


def _format_names(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in sorted(names)) or "none"
