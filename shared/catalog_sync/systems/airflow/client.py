"""Airflow 3's and Airflow 2's lists of DAGs and of assets, in one shape."""

from collections.abc import Callable, Collection
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from catalog_sync.errors import (
    DeniedError,
    NotFoundError,
    ServiceError,
    UnauthenticatedError,
)
from catalog_sync.runtime.http import Http
from catalog_sync.runtime.paging import whole_list
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.tokens import Grant, Token, basic
from catalog_sync.systems.airflow.settings import AirflowConnection

SERVICE = "airflow"
PAGE = 100
_APIS = {3: "v2", 2: "v1"}
# Airflow 3 spells these out, and an upgrade should change nothing.
_SCHEDULES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
    "Dataset": "Asset",
    "Unresolved DatasetAlias": "Asset",
    "None": "",
}


class _Tag(Struct, gc=False):
    name: str


class _Interval(Struct, gc=False):
    value: str = ""
    days: int = 0
    seconds: int = 0


class Dag(Struct, gc=False):
    dag_id: str
    description: str | None = None
    owners: list[str] | None = None
    tags: list[_Tag] | None = None
    is_paused: bool | None = None
    is_stale: bool | None = None
    is_active: bool | None = None
    has_import_errors: bool | None = None
    fileloc: str | None = None
    timetable_summary: str | None = None
    schedule_interval: _Interval | None = None

    @property
    def id(self) -> str:
        return self.dag_id

    @property
    def is_parsed(self) -> bool:
        """False if its file is deleted, no longer has it, or does not import."""
        return not self.is_stale and self.is_active is not False

    @property
    def schedule(self) -> str:
        text = self.timetable_summary or ""
        if interval := self.schedule_interval:
            delta = timedelta(interval.days, interval.seconds)
            text = interval.value or (str(delta) if delta else "")
        return _SCHEDULES.get(text, text)

    def has_any(self, tags: Collection[str]) -> bool:
        return any(tag.name in tags for tag in self.tags or ())

    def is_in(self, file: str) -> bool:
        """The file may be named from its bundle's root, and may be an archive."""
        return f"/{file.lstrip('/')}/" in f"/{self.fileloc}/"


class _Use(Struct, gc=False):
    dag_id: str


class Asset(Struct):
    """Without its `name`, in which a password can survive."""

    id: int
    uri: str
    extra: Any = None
    producing_tasks: list[_Use] = []
    consuming_tasks: list[_Use] = []
    scheduled_dags: list[_Use] = []
    consuming_dags: list[_Use] = []


class _ImportError(Struct, rename={"id": "import_error_id"}):
    """Without its stack trace, which quotes the file."""

    id: int
    filename: str


class _Page(Struct):
    total_entries: int
    dags: list[Dag] = []
    assets: list[Asset] = []
    datasets: list[Asset] = []
    import_errors: list[_ImportError] = []


class _Version(Struct):
    version: str


class Client:
    def __init__(self, connection: AirflowConnection, services: Services) -> None:
        self._connection = connection
        self._services = services

    @cached_property
    def major(self) -> int:
        http = self._http(*self._fixed_sign_in() or (dict, lambda: None))
        for major, api in _APIS.items():
            try:
                http.get(f"/api/{api}/version", _Version)
            except NotFoundError:
                continue
            except (DeniedError, UnauthenticatedError) as error:
                fix = "Check the credentials; Cloud Composer takes only `composer: true`."
                raise ServiceError(f"{error}. {fix}") from None
            return major
        raise ServiceError(
            f"{self._connection.url} has no Airflow API. Check the connection's url."
        )

    def dags(self) -> list[Dag]:
        every = "exclude_stale" if self.major == 3 else "only_active"
        return self._list("dags", lambda page: page.dags, order_by="dag_id", **{every: "false"})

    def read_dag(self, dag_id: str) -> Dag:
        """Raises DeniedError if our user may not read it, whether or not it exists."""
        return self._api.get(f"/api/{_APIS[self.major]}/dags/{quote(dag_id, safe='')}", Dag)

    def assets(self) -> list[Asset]:
        if self.major == 3:  # a second spelling of a URI is an asset that is not active
            return self._list(
                "assets", lambda page: page.assets, order_by="id", only_active="false"
            )
        return self._list("datasets", lambda page: page.datasets, order_by="id")

    def broken_files(self) -> list[str] | None:
        """None if our role may not see them."""
        try:
            errors = self._list(
                "importErrors", lambda page: page.import_errors, order_by="import_error_id"
            )
        except DeniedError:
            return None
        return [error.filename for error in errors]

    def _list[R: (Dag, Asset, _ImportError)](
        self, path: str, rows_of: Callable[[_Page], list[R]], **query: str
    ) -> list[R]:
        def page_at(offset: int) -> tuple[list[R], int]:
            page = self._page(path, query, offset)
            return rows_of(page), page.total_entries

        return whole_list(page_at, f"Airflow's list of {path}")

    def _page(self, path: str, query: dict[str, str], offset: int) -> _Page:
        url = f"/api/{_APIS[self.major]}/{path}"
        try:
            return self._api.get(url, _Page, limit=PAGE, offset=offset, **query)
        except (DeniedError, UnauthenticatedError) as error:
            fix = "Check the credentials, and that their role may read DAGs and assets."
            if self.major == 2 and self._connection.password:
                fix += " Airflow 2 takes a password only with the basic_auth backend."
            raise type(error)(f"{error}. {fix}") from None

    @cached_property
    def _api(self) -> Http:
        if fixed := self._fixed_sign_in():
            return self._http(*fixed)
        connection, secrets = self._connection, self._services.secrets
        user, password = str(connection.username), connection.password
        assert password
        if self.major == 2:
            return self._http(lambda: basic(user, secrets.read(password)), secrets.forget)

        def grant() -> Grant:
            login = {"username": user, "password": secrets.read(password)}
            return self._http(dict, secrets.forget).request(
                "POST", "/auth/token", Grant, json=login
            )

        token = Token(grant, secrets, "username and password")
        return self._http(token.headers, token.renew)

    def _fixed_sign_in(self) -> tuple[Callable[[], dict[str, str]], Callable[[], None]] | None:
        """One that is the same for both versions: how to get headers, and how to renew them."""
        secrets = self._services.secrets
        if token := self._connection.token:
            return lambda: {"Authorization": f"Bearer {secrets.read(token)}"}, secrets.forget
        if self._connection.composer:
            from catalog_sync.runtime.google import identity  # slow to import

            return identity("default").headers, identity("default").renew
        return None

    def _http(self, headers: Callable[[], dict[str, str]], renew: Callable[[], None]) -> Http:
        connection = self._connection
        caller = self._services.caller(SERVICE, connection.retry_wait, renew)
        return Http(connection.url, caller, connection.timeout, headers, connection.ca_bundle)
