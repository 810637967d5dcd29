"""What Airflow's database holds once it has parsed the DAGs of a section."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from catalog_sandbox.airflow.section import Alias, AssetDetails, Section
from catalog_sandbox.airflow.uris import normalized
from catalog_sandbox.wire import ScenarioError

_NO_DETAILS = AssetDetails()


@dataclass(slots=True)
class Asset:
    id: int
    name: str
    uri: str
    group: str
    extra: Mapping[str, Any]
    is_active: bool = False
    # Each holds DAG ids.
    triggered: list[str] = field(default_factory=list)
    readers: list[str] = field(default_factory=list)
    writers: list[str] = field(default_factory=list)


class Estate:
    """Assets of the `earlier` estate keep their ids, and stay when no DAG names them any more."""

    def __init__(self, section: Section, earlier: Estate | None = None) -> None:
        self.version = section.version
        self.dags = dict(sorted({**section.generate.all_dags(), **section.dags}.items()))
        self.aliases: dict[str, int] = dict(earlier.aliases) if earlier else {}
        self._details = {**section.generate.all_assets(), **section.assets}
        self._by_text: dict[str, Asset] = {}
        self._by_identity: dict[tuple[str, str], Asset] = {}
        self.assets: list[Asset] = []
        for asset in earlier.assets if earlier else ():
            self._add(asset.name, asset.uri, asset.group, asset.extra)
        self._link()
        self._activate()

    def asset(self, text: str) -> Asset:
        """The asset that a DAG names by this spelling of its URI."""
        return self._by_text[text]

    def _link(self) -> None:
        # Whenever any file is missing, Airflow 3 unlinks all DAGs that are stale, for whichever
        # reason. It overlooks their inlets.
        unlinks = self.version == 3 and any(dag.stale for dag in self.dags.values())
        for dag_id, dag in self.dags.items():
            written = self._resolve(dag_id, dag.outlets)
            triggers = self._resolve(dag_id, dag.triggers)
            if self.version == 3:
                for asset in self._resolve(dag_id, dag.inlets):
                    asset.readers.append(dag_id)
            if not (unlinks and (dag.stale or dag.import_error)):
                for asset in written:
                    asset.writers.append(dag_id)
                for asset in triggers:
                    asset.triggered.append(dag_id)

    def _activate(self) -> None:
        """Of the assets in use that share a name or a URI, only the oldest is active."""
        names, uris = set(), set()
        for asset in self.assets:
            is_used = asset.triggered or asset.readers or asset.writers
            if is_used and asset.name not in names and asset.uri not in uris:
                asset.is_active = True
                names.add(asset.name)
                uris.add(asset.uri)

    def _resolve(self, dag_id: str, references: Iterable[str | Alias]) -> Iterable[Asset]:
        assets = {}
        for reference in references:
            if isinstance(reference, Alias):
                self.aliases.setdefault(reference.alias, len(self.aliases) + 1)
                continue
            if reference not in self._by_text:
                self._by_text[reference] = self._store(dag_id, reference)
            asset = self._by_text[reference]
            assets[asset.id] = asset
        return assets.values()

    def _store(self, dag_id: str, text: str) -> Asset:
        try:
            uri = normalized(text, self.version)
        except ValueError as error:
            raise ScenarioError(f"airflow.dags.{dag_id}: {error}") from None
        details = self._details.get(text, _NO_DETAILS)
        name = (details.name or text) if self.version == 3 else uri
        asset = self._by_identity.get((name, uri))
        if asset is None:
            return self._add(name, uri, details.group, details.extra)
        if self.version == 3:  # Airflow 2 keeps the `extra` that it saw first
            asset.group, asset.extra = details.group, details.extra
        return asset

    def _add(self, name: str, uri: str, group: str, extra: Mapping[str, Any]) -> Asset:
        asset = self._by_identity[name, uri] = Asset(len(self.assets) + 1, name, uri, group, extra)
        self.assets.append(asset)
        return asset
