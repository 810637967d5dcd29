"""Finds the modules: in Cortex's config.yaml, or as the folders that hold a manifest."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from string import Template
from typing import Annotated, Any

from pydantic import BeforeValidator

from catalog_sync.config.document import KeyPath
from catalog_sync.config.settings import LowerText, Text
from catalog_sync.config.validation import suggest, validate
from catalog_sync.errors import ConfigError
from catalog_sync.systems.dataplex.products.files import Place
from catalog_sync.systems.dataplex.products.manifests import MANIFEST, CortexKeys
from catalog_sync.systems.dataplex.settings import CortexSettings, Location


@dataclass(frozen=True)
class Named:
    id: str
    place: str  # where it is defined, for messages

    @property
    def product_id(self) -> str:
        return re.sub(r"[^a-z0-9]", "-", self.id.lower()).strip("-")


@dataclass(frozen=True)
class Module(Named):
    path: tuple[str, ...]  # the namespace, if any, and then folders
    folder: Place
    dataset: tuple[str, str]  # with its project
    location: str
    is_synced: bool = True  # if not, it only matters in that its tables are not another's


@dataclass(frozen=True)
class BrokenModule(Named):
    error: ConfigError


def find_modules(settings: CortexSettings, base: Place) -> list[Module | BrokenModule]:
    """Raises a mistake that is not one module's alone."""
    if settings.config:
        return list(_CortexConfig(base / settings.config).modules())
    root = base / str(settings.folder)
    project, _, dataset = str(settings.dataset).rpartition(".")
    folders = {path: root / "/".join(path) for path in root.folders_with(MANIFEST)}
    if not folders:
        raise ConfigError(f"{root.path}: no folder below it has a {MANIFEST}. Check `folder`.")
    return [
        Module(path[-1], at.path, path, at, (project.lower(), dataset), str(settings.location))
        for path, at in folders.items()
    ]


def _substituted(given: Any) -> Any:
    try:
        return Template(given).substitute(os.environ) if isinstance(given, str) else given
    except KeyError as error:
        raise ValueError(
            f"the environment variable {error.args[0]} is not set. Export it"
        ) from None
    except ValueError:
        raise ValueError("a `$` begins no variable. Write `$$` for the sign itself") from None


_VARIABLES = BeforeValidator(_substituted)
# Checked only when it is used, so that its mistakes stop only the modules that use it.
_Unchecked = list[dict[str, Any]]


class _Namespace(CortexKeys):
    path: Annotated[Text, _VARIABLES]


class _Dataset(CortexKeys):
    project_id: Annotated[LowerText, _VARIABLES]
    dataset_id: Annotated[Text, _VARIABLES]


class _Switches(CortexKeys):
    enabled: Annotated[bool, _VARIABLES] = True
    sync_to_kc: Annotated[bool, _VARIABLES] = True


class _Module(CortexKeys):
    module_id: Annotated[Text, _VARIABLES]
    module_path: Annotated[Text, _VARIABLES]
    data_target_id: Annotated[Text, _VARIABLES]


class _Modules(CortexKeys):
    products: _Unchecked = []
    product: _Unchecked = []


class _Data(CortexKeys):
    big_query_location: Annotated[Location, _VARIABLES]
    namespaces: _Unchecked = []
    datasets: _Unchecked = []
    targets: _Unchecked = []
    modules: _Modules


class _File(CortexKeys):
    data: _Data


class _CortexConfig:
    def __init__(self, file: Place) -> None:
        self._folder = file / ".."
        self._document = file.read()
        self._data = validate(self._document, _File, self._document.content or {}).data

    def modules(self) -> Iterator[Module | BrokenModule]:
        lists = self._data.modules
        if not (lists.products or lists.product):
            place = self._document.place("data", "modules")
            raise ConfigError(f"{place}: data.modules lists no `products`. Add them.")
        for key in ("products", "product"):
            for number, written in enumerate(getattr(lists, key)):
                at = ("data", "modules", key, number)
                try:
                    switches = validate(self._document, _Switches, written, *at)
                    if switches.enabled and switches.sync_to_kc:
                        yield self._module(written, at, is_synced=True)
                    else:
                        with suppress(ConfigError):
                            yield self._module(written, at, is_synced=False)
                except ConfigError as error:
                    yield BrokenModule(_name(written, "moduleId"), self._document.place(*at), error)

    def _module(self, written: dict[str, Any], at: KeyPath, *, is_synced: bool) -> Module:
        module = validate(self._document, _Module, written, *at)
        path = tuple(module.module_path.split("."))
        namespace = self._look_up(_Namespace, ["namespaces"], "name", path[0], (*at, "modulePath"))
        dataset = self._look_up(
            _Dataset, ["datasets", "targets"], "id", module.data_target_id, (*at, "dataTargetId")
        )
        return Module(
            module.module_id,
            self._document.place(*at),
            path,
            self._folder / namespace.path / "/".join(path[1:]),
            (dataset.project_id, dataset.dataset_id),
            self._data.big_query_location,
            is_synced,
        )

    def _look_up[K: CortexKeys](
        self, model: type[K], lists: list[str], key: str, name: str, used_at: KeyPath
    ) -> K:
        """The one member of these lists under `data` whose `key` is `name`."""
        members = {
            ("data", section, number): written
            for section in lists
            for number, written in enumerate(getattr(self._data, section))
        }
        names = {at: _name(written, key) for at, written in members.items()}
        match [at for at in members if names[at] == name]:
            case [at]:
                return validate(self._document, model, members[at], *at)
            case [first, second, *_]:
                raise ConfigError(
                    f"{self._document.place(*second)}: `{name}` is already defined at "
                    f"{self._document.place(*first)}. Remove one."
                )
        raise ConfigError(
            f"{self._document.place(*used_at)}: `{name}` is not in data.{lists[0]}. "
            f"{suggest(name, filter(None, names.values()))}"
        )


def _name(written: dict[str, Any], key: str) -> str:
    return Template(str(written.get(key) or "")).safe_substitute(os.environ).strip()
