"""Small in-memory adapters, registered as any other system's are."""

import json
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from catalog_sync.config.load import Config, Job
from catalog_sync.config.schema import Adapter, Registry, SourceSettings, TargetSettings
from catalog_sync.errors import NotFoundError, RefusedError, TransientError
from catalog_sync.model.adapters import ChangeLog, Changes, EventSource, Reading, Source, Target
from catalog_sync.model.inventory import Column, Kind, Thing
from catalog_sync.model.items import Absence, Item, Ref
from catalog_sync.model.names import Name, join, parse
from catalog_sync.model.resources import MARK, Action, Live, Owner, Policy, Resource, Retirement
from tests.faults.histories import estate as words
from tests.faults.histories.estate import COLUMNS, TABLES, Asset, Author, Setup, has

AT_WORK = ContextVar("at_work")  # the estate, the referee and the worker


class GoneSettings(SourceSettings):
    changes_schedule = "* * * * *"


class DoubtfulSettings(GoneSettings):
    absence = Absence.DOUBTFUL


class HiddenSettings(GoneSettings):
    absence = Absence.HIDDEN


@cache
def ref_of(name: Name) -> Ref:
    return Ref(name, name, name[:2], name[:1], container=len(name) == 2)


class MemorySource(Source, EventSource, ChangeLog):
    reread_after = 3 * 86400

    def __init__(self, job, settings, connection, services):
        self._estate, _, self._worker = AT_WORK.get()
        self._job, self._tally = job, services.tally

    def crawl(self, listing):
        worker, contents = self._worker, self._estate.source
        listing.coverage.read += [("a",), ("b",)]
        failed = [table[:2] for table in TABLES if worker.meets("list fails", table)]
        for schema in failed:
            listing.coverage.failed.append(schema)
            self._tally.problem("list-failed", "The source is down.", join(schema))
        tables = [t for t in TABLES if t in contents and t[:2] not in failed]
        for table in tables:
            if not worker.meets("list is short", table):
                listing.add(self._stub(table))
        for schema in sorted({table[:2] for table in tables}) if self._estate.setup.owns else ():
            listing.add(self._schema(schema))
        worker.point(call=True)

    def fetch(self, stub):
        name, contents = stub.ref.name, self._estate.source
        if self._worker.meets("read fails", name):
            raise TransientError("The source is down.")
        if not has(contents, name):
            raise NotFoundError("There is no such table.")
        if stub.ref.container:
            return self._schema(name)
        item = self._stub(name)
        item.whole = not self._worker.meets("no columns", name)
        parts = [(*name, column) for column in COLUMNS if item.whole]
        columns = [Column(p[-1], 0, properties=contents[p]) for p in parts if p in contents]
        item.record = Thing(Kind.TABLE, name[-1], properties=contents[name], columns=columns)
        return item

    def exists(self, item):
        if self._job.source.absence is not Absence.GONE:
            return False
        if self._worker.meets("read fails", item.ref.name):
            raise TransientError("The source is down.")
        return has(self._estate.source, item.ref.name)

    def read(self, addresses):
        readings = []
        for address in addresses:
            ref = ref_of(parse(address))
            if not self._job.filters.covers(ref.path):
                continue
            try:
                item = self.fetch(Item(ref))
                shared = [self._schema(item.parent)] if item.parent else []
                readings.append(Reading(address, ref, item, shared))
            except NotFoundError:
                if self._job.source.absence is not Absence.HIDDEN:
                    readings.append(Reading(address, ref, None))
        self._worker.point(call=True)
        return readings

    def cursor_now(self):
        return str(len(self._estate.edited))

    def changes(self, cursor):
        edited = self._estate.edited[int(cursor) :]
        return Changes([[join(table)] for table in edited], self.cursor_now())

    def _stub(self, table):
        version = repr([self._estate.source.get(part) for part in words.parts_of(table)])
        parent = table[:2] if self._estate.setup.owns else None
        return Item(ref_of(table), parent, join(table), version)

    def _schema(self, name):
        return Item(ref_of(name), None, join(name), record=Thing(Kind.SCHEMA, name[-1]))


class MemoryTarget(Target):
    """Writes whatever it is told to, and has the referee look at each change first."""

    identity = "memory"
    policies = {
        MARK: Policy.OWN,
        words.STATUS: Policy.OWN,
        words.NOTE: Policy.SHARED,
        words.MASK: Policy.SHARED,
        words.ASPECT: Policy.CLAIMED,
        "link": Policy.MEMBER,
        "comment": Policy.SHARED,
    }

    def __init__(self, *_):
        self._estate, self._referee, self._worker = AT_WORK.get()
        setup = self._estate.setup
        self._mapped = frozenset(n.partition(":")[0] for n in setup.fields if setup.maps(n))

    def map(self, item, parent):
        name, record = item.ref.name, item.record
        parts = {name: record.properties} | {(*name, c.name): c.properties for c in record.columns}
        maps = self._estate.setup.maps
        return [
            self._resource(part, {n: value for n, value in values.items() if maps(n)})
            for part, values in parts.items()
        ]

    def read(self, wanted, known):
        self._worker.point(call=True)
        live = {}
        for key in sorted({*known, *(resource.key for resource in wanted)}):
            name = _name(key)
            if self._worker.meets("target is down", name):
                raise TransientError("The target is down.")
            self._worker.read_at[name] = self._estate.clock()
            if self._worker.meets("target cannot say", name):
                live[key] = Live("", Owner.UNREAD, {}, "It cannot be read.")
            elif asset := self._estate.assets.get(name):
                live[key] = self._live(asset)
        self._worker.point(call=True)
        return live

    def write(self, changes, live, check_lease):
        worker = self._worker
        self._referee.begin_writing(worker)
        if any(worker.meets("batch is refused", _name(change.key)) for change in changes):
            raise RefusedError("Something in the batch is wrong.")
        refused = {}
        for change in changes:
            name = _name(change.key)
            check_lease()
            worker.check_alive()
            above = change.action is Action.CREATE and len(name) > 2
            if worker.meets("write is refused", name):
                refused[change.key] = "The value is wrong."
            elif above and name[:-1] not in self._estate.assets:
                refused[change.key] = "It has no parent."
            else:
                self._apply(name, change)
            if worker.meets("answer is lost", name):
                raise TransientError("The connection was closed.")
            worker.point(call=True)
        return refused

    def _apply(self, name, change):
        assets, worker = self._estate.assets, self._worker
        if change.action is Action.DELETE:
            self._referee.delete(worker, name)
            del assets[name]
            return
        if change.action is Action.CREATE:
            self._referee.create(worker, name, change.new)
            assets[name] = Asset(str(self._estate.clock()), made_by_job=True)
            assets[name].set(words.STATUS, words.NEW, Author.JOB)
        else:
            self._referee.update(worker, name, change.new)
        for field, value in change.new.items():
            assets[name].set(field, value, self._referee.author(worker, name, value))


class Catalog(MemoryTarget):
    retirement = Retirement(words.STATUS, words.MISSING, words.NEW)

    def _resource(self, name, fields):
        parent = join(name[:-1]) if len(name) > 2 else None
        return Resource(join(name), parent, fields | {MARK: words.OUR_MARK}, self._mapped)

    def _live(self, asset):
        unmarked = Owner.DISPUTED if asset.made_by_job else Owner.OUTSIDE
        owner = Owner.OURS if asset.marked else unmarked
        return Live(asset.id, owner, dict(asset.fields), "It has lost our mark.")

    def keep(self, deletions, live, deleted):
        going, kept = {_name(change.key) for change in deletions}, set()
        for name in sorted(going, key=lambda name: (-len(name), name)):
            if self._worker.meets("delete check fails", name):
                raise TransientError("The target is down.")
            asset = self._estate.assets.get(name)
            if not asset or asset.has_peoples_work or set(self._estate.below(name)) - going:
                kept.add(join(name))
                going.remove(name)
        return dict.fromkeys(kept, "it holds someone else's work")

    def marked(self, containers):
        for name, asset in list(self._estate.assets.items()):
            if asset.marked:
                yield ref_of(name[:3]), join(name), join(name[:-1]) if len(name) > 2 else None

    def describe(self, field, value):
        return field, value


class Warehouse(MemoryTarget):
    def _resource(self, name, fields):
        parent = join(name[:-1]) if len(name) > 3 else None
        return Resource(join(name), parent, fields, self._mapped, guest=True)

    def _live(self, asset):
        protected = {words.MASK: "it masks data"} if words.MASK in asset.fields else {}
        return Live(asset.id, Owner.HOST, dict(asset.fields), protected=protected)

    def portions(self, changes):
        return [changes[start : start + 4] for start in range(0, len(changes), 4)]

    def has_unlisted_marks(self):
        return True

    def describe(self, field, value):
        return field, value


_name = cache(parse)


def _adapter(settings: type, factory: type) -> Adapter:
    settings_name, factory_name = (f"{it.__module__}:{it.__name__}" for it in (settings, factory))
    connection = "catalog_sync.config.schema:Connection"
    return Adapter("memory", "inventory", settings_name, connection, factory_name)


REGISTRY = Registry(
    {
        settings.absence.name: _adapter(settings, MemorySource)
        for settings in (GoneSettings, DoubtfulSettings, HiddenSettings)
    },
    {target.__name__: _adapter(TargetSettings, target) for target in (Catalog, Warehouse)},
)


@cache
def job_for(setup: Setup) -> Job:
    job = {
        "source": {"type": setup.absence.name},
        "target": {"type": "Catalog" if setup.owns else "Warehouse"},
        "filters": {"exclude": [join(words.EXCLUDED)] if setup.narrow_filter else []},
        "shard_size": setup.shard_size,
        "removals": {
            "hold_over": words.HOLD_OVER,
            "hold_above": words.HOLD_ABOVE,
            "delete_after": f"{setup.delete_after:.0f}s",
        },
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "catalog-sync.yaml")
        path.write_text(json.dumps({"instance": "test", "jobs": {"job": job}}))
        return Config(path, REGISTRY).job("job")
