"""Events: who they are for, what happens to those that fail, and those too large for now."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Annotated, Any

import msgspec
from more_itertools import constrained_batches
from msgspec import Meta, Struct
from msgspec.structs import asdict

from catalog_sync.assemble import cloud_of, new_order, open_run
from catalog_sync.config.load import Config, Job
from catalog_sync.engine.breaker import Breaker
from catalog_sync.engine.changes import follow
from catalog_sync.engine.context import Mode, Run
from catalog_sync.engine.events import Handled, sync_objects
from catalog_sync.engine.history import History
from catalog_sync.engine.pending import Pending
from catalog_sync.engine.result import summarise
from catalog_sync.errors import ConfigError, LeaseLostError
from catalog_sync.runtime.logs import labelled, watching, write_out_debug_lines
from catalog_sync.serverless.tasks import Entities, Resend, after

log = logging.getLogger(__name__)

ENTITIES_PER_MESSAGE = 100  # more than this go to `work`, which has the longer deadline
# Eventarc silently drops an event over 512 KB, and base64 adds a third to a message's size.
BYTES_PER_MESSAGE = 350_000
MAX_EVENT_BYTES = 10_000_000  # the most that Pub/Sub takes
WRITING_SECONDS = 240  # then the rest is sent again, well within the event function's deadline


class Message(Struct, omit_defaults=True):
    """Our own format. Without a job, it is for every job that covers the entities."""

    entities: Annotated[list[Annotated[str, Meta(max_length=8000)]], Meta(max_length=100_000)]
    job: str | None = None
    attempts: int = 0


def recipients(
    config: Config, attributes: Mapping[str, str], data: bytes
) -> list[tuple[Job, Message]]:
    """Raises ValueError or ConfigError for a message that no delivery could ever make good."""
    if len(data) > MAX_EVENT_BYTES:
        raise ValueError(f"it is larger than {MAX_EVENT_BYTES:,} bytes")
    body = msgspec.json.decode(data or b"{}", type=dict[str, Any])
    readers = {
        name: resolve_name(adapter.read_event)
        for name, adapter in config.registry.sources.items()
        if adapter.read_event
    }
    if "entities" in body:
        message = msgspec.convert(body, Message)
        if message.job:
            return [(config.job(message.job), message)]
        return [
            (job, message)
            for job in config.jobs.values()
            if job.source.type in readers or job.source.changes_schedule
        ]
    for source, read in readers.items():
        if (entities := read(attributes, body)) is not None:
            jobs = (job for job in config.jobs.values() if job.source.type == source)
            return [(job, Message(entities)) for job in jobs]
    raise ValueError("it names no entity")


def receive(job: Job, message: Message, message_id: str) -> None:
    if len(message.entities) <= ENTITIES_PER_MESSAGE:
        sync(job, message.entities, message.attempts)
    else:
        _queue(job, message.entities, message.attempts, message_id)


def sync(job: Job, entities: Sequence[str], attempts: int) -> None:
    """Raises only if what failed could not even be stored as pending."""
    ports = cloud_of(job.config).ports
    breaker, pending = Breaker(job, ports), Pending(ports.store, job.name)
    if until := breaker.paused_until():
        log.warning(
            "%s is paused, so its events wait", job.name, extra={"fields": {"event": "paused"}}
        )
        pending.add(entities, max(attempts, 1), until)
        _resend_at(job, until)
        return
    with _event_run(job) as run:
        run.should_stop = after(WRITING_SECONDS)
        try:
            handled = sync_objects(run, entities)
        except (ConfigError, LeaseLostError) as error:
            write_out_debug_lines()
            log.error("%s", error)
            handled = Handled(failed=set(entities))
        else:
            _report(run, len(entities))
        _queue(job, handled.more, 0, run.order.id)
        breaker.count(handled.failed)
        if due := pending.settle(entities, attempts, handled, ports.clock()):
            _resend_at(job, due)


def publish_changes(job: Job) -> int:
    """Returns how many entities it published. A paused job's cursor stays where it is."""
    cloud, published = cloud_of(job.config), 0
    breaker = Breaker(job, cloud.ports)

    def hand_over(scopes: list[list[str]]) -> bool:
        nonlocal published
        if breaker.paused_until():
            return False
        _publish(job, [(0, addresses) for addresses in scopes])
        published += sum(map(len, scopes))
        return True

    if not breaker.paused_until():
        with _event_run(job) as run:
            done = after(cloud.platform.settings.poll_time)
            run.should_stop = after(WRITING_SECONDS)
            follow(run, hand_over, linger=lambda: not done())
    return published


def resend(job: Job, task: Resend) -> None:
    _publish(job, Pending(cloud_of(job.config).ports.store, job.name).by_attempts(task.due).items())


@contextmanager
def _event_run(job: Job) -> Iterator[Run]:
    ports = cloud_of(job.config).ports
    order = new_order(job, ports, Mode.APPLY, event=True)
    with (
        labelled(job=job.name, run=order.id),
        open_run(job, ports, order) as run,
        watching(job.name, run.tally),
    ):
        yield run


def _report(run: Run, entities: int) -> None:
    result = summarise(run.order, run.tally.take(), run.ports.clock())
    History(run.ports.store, run.job.name).record_event(run.order, result)
    fields = {"event": "held" if result.held else "entities_synced", **asdict(result)}
    level = logging.WARNING if result.problems else logging.INFO
    log.log(level, "%d entities: %s", entities, result.outcome, extra={"fields": fields})


def _publish(job: Job, groups: Iterable[tuple[int, list[str]]]) -> None:
    messages = [
        Message(list(chunk), job.name, attempts)
        for attempts, addresses in groups
        for chunk in _split_entities(addresses)
    ]
    cloud_of(job.config).topic.publish([msgspec.json.encode(message) for message in messages])


def _queue(job: Job, entities: Sequence[str], attempts: int, origin: str) -> None:
    for chunk in _split_entities(entities):
        task = Entities(job.name, chunk, attempts, origin)
        task.add_to(cloud_of(job.config).queue(job.name))


def _split_entities(entities: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Yields groups that each fit in one Eventarc event, and therefore in one task."""
    return constrained_batches(
        entities,
        BYTES_PER_MESSAGE,
        ENTITIES_PER_MESSAGE,
        get_len=lambda entity: len(msgspec.json.encode(entity)),
        strict=False,
    )


def _resend_at(job: Job, due: float) -> None:
    """One task for each minute, however many events fail in it."""
    cloud, minute = cloud_of(job.config), math.ceil(due / 60) * 60
    Resend(job.name, minute).add_to(cloud.queue(job.name), minute - cloud.ports.clock())
