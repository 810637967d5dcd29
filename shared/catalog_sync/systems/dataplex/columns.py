"""Gives other sources the columns of BigQuery tables."""

from contextlib import suppress

from catalog_sync.config.load import Job
from catalog_sync.config.schema import Endpoint
from catalog_sync.errors import NotFoundError
from catalog_sync.model.inventory import Column
from catalog_sync.model.names import Name
from catalog_sync.runtime.services import Services
from catalog_sync.systems.dataplex.aspects import Aspects
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.layout import bigquery_entry, get_sharded_entry_table
from catalog_sync.systems.dataplex.neighbours import Neighbours
from catalog_sync.systems.dataplex.settings import DataplexConnection


class BigQueryColumns:
    def __init__(
        self, _job: Job, _settings: Endpoint, connection: DataplexConnection, services: Services
    ) -> None:
        self._google = Google(connection, services)
        self._neighbours = Neighbours(self._google)

    def columns(self, table: Name) -> list[Column] | None:
        project, dataset, name = table
        if location := (self._neighbours.visible_datasets(project) or {}).get(dataset):
            # A date shard has no entry of its own, but a view with such a name has.
            for entry_table in filter(None, (name, get_sharded_entry_table(name))):
                with suppress(NotFoundError):
                    entry = bigquery_entry(project, location, dataset, entry_table)
                    return Aspects(self._google, str(entry), set()).columns()
        return None
