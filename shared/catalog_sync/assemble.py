"""Wires a job's adapters and the ports into a run. The one module that knows all the layers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, partial, reduce
from importlib.metadata import entry_points
from operator import or_
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from catalog_sync.config.load import Config, Job
from catalog_sync.config.schema import Adapter, CloudSettings, Endpoint, Registry
from catalog_sync.engine.context import Mode, Order, Run
from catalog_sync.engine.snapshots import Snapshots, dated_id
from catalog_sync.errors import ConfigError, SyncError
from catalog_sync.model.adapters import Target
from catalog_sync.model.items import Ref
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.ports import Ports
from catalog_sync.runtime.registry import IdRegistry
from catalog_sync.runtime.services import LiteralSecrets, Services
from catalog_sync.systems import REGISTRY

if TYPE_CHECKING:
    from catalog_sync.runtime.cloud import Cloud


def load_config(path: Path) -> Config:
    return Config(path, registry())


@cache
def registry() -> Registry:
    """Ours, and those of installed packages, which cannot replace ours."""
    theirs = (point.load() for point in entry_points(group="catalog_sync.systems"))
    return reduce(or_, theirs, Registry()) | REGISTRY


def cloud_of(config: Config) -> Cloud:
    if config.settings.cloud is None:
        raise ConfigError(
            f"{config.document.path}: this needs the `cloud` section, with the project and region "
            "of the deployment. Add it."
        )
    return _cloud(config.settings.cloud, config.instance)


@contextmanager
def open_ports(config: Config) -> Iterator[Ports]:
    if config.settings.cloud:
        yield cloud_of(config).ports
    else:
        with _embedded(config.settings.state.folder / config.instance) as ports:
            yield ports


def new_order(
    job: Job, ports: Ports, mode: Mode, snapshot: str | None = None, **flags: Any
) -> Order:
    now = ports.clock()
    snapshot = None if snapshot is None else Snapshots(ports.files, job.name).resolve(snapshot)
    return Order(dated_id(now), job.name, mode, now, snapshot, **flags)


@contextmanager
def open_run(job: Job, ports: Ports, order: Order, quota_share: float = 1) -> Iterator[Run]:
    config = job.config
    secrets = cloud_of(config).secrets if config.settings.cloud else LiteralSecrets()
    ids = IdRegistry(ports.store, lasting=order.mode is Mode.APPLY)

    def catalog(platform: str) -> Any:
        adapter = config.registry.catalogs.get(platform)
        if adapter and adapter.system in config.settings.connections:
            return _build(job, adapter, Endpoint(type=platform), services)
        return None

    services = Services(
        Tally(),
        secrets,
        ids,
        catalog,
        quota_share,
        should_stop=lambda: run.should_stop(),
        is_resumable=lambda: run.is_resumable,
        is_in_ledger=lambda name: run.ledger.get(Ref(name, (), (), ()).key) is not None,
    )
    source = partial(_build, job, config.registry.sources[job.source.type], job.source, services)
    target = partial(_build, job, config.registry.targets[job.target.type], job.target, services)
    with ExitStack() as stack:
        scratch = ports
        if order.mode is Mode.PLAN:
            folder = stack.enter_context(TemporaryDirectory(prefix="catalog-sync-"))
            scratch = stack.enter_context(_embedded(Path(folder)))
        run: Run = Run(order, job, ports, scratch, services.tally, source, target)
        yield run


def describer(job: Job, ports: Ports) -> Callable[[str, str | None], tuple[str, str | None]]:
    """Words for fields and values. If the target cannot be reached, they stay as stored."""

    @cache
    def target() -> Target | None:
        with suppress(SyncError), open_run(job, ports, new_order(job, ports, Mode.PLAN)) as run:
            return run.target
        return None

    return lambda field, value: (
        opened.describe(field, value) if (opened := target()) else (field, value)
    )


def _build(job: Job, adapter: Adapter, settings: Endpoint, services: Services) -> Any:
    connection = job.config.connection(adapter, settings)
    factory: Callable[..., Any] = resolve_name(adapter.factory)
    return factory(job, settings, connection, services)


# Each side of the ports is imported on use: the functions need no SQLite, `status` no Google.
def _embedded(folder: Path) -> AbstractContextManager[Ports]:
    from catalog_sync.runtime.embedded import embedded_ports

    return embedded_ports(folder)


@cache
def _cloud(settings: CloudSettings, instance: str) -> Cloud:
    from catalog_sync.runtime.cloud import Cloud

    return Cloud(settings, instance)
