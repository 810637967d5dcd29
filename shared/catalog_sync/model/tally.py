"""What a run has to say: counts, calls, problems and notices."""

import re
import threading
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, field

from catalog_sync.model.resources import Harmless

SAMPLES = 5
CAUSES_PER_CODE = 20

# What differs between two messages with one cause: quoted values, paths and ids.
_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|\S*[/>]\S*|\b[0-9a-f-]{12,}\b""")


class Finding(Struct):
    code: str
    message: str
    count: int = 0
    samples: list[str] = []


class Totals(Struct):
    """Can be stored and added up, so that shards report from wherever they ran."""

    counts: dict[str, int] = field(default_factory=Counter)
    calls: dict[str, int] = field(default_factory=Counter)
    problems: dict[str, Finding] = {}
    notices: dict[str, Finding] = {}

    def add(self, other: Totals) -> None:
        for ours, theirs in ((self.counts, other.counts), (self.calls, other.calls)):
            for name, count in theirs.items():
                ours[name] = ours.get(name, 0) + count
        for findings, more in ((self.problems, other.problems), (self.notices, other.notices)):
            for finding in more.values():
                _record(findings, finding.code, finding.message, finding.samples, finding.count)


class Tally:
    """Collects totals from many threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._totals = Totals()
        self._so_far: Counter[str] = Counter()

    def count(self, name: str, number: int = 1) -> None:
        with self._lock:
            self._totals.counts[name] += number
            self._so_far[name] += number

    def call(self, service: str) -> None:
        with self._lock:
            self._totals.calls[service] += 1
            self._so_far[f"calls.{service}"] += 1

    def problem(self, code: str, message: str, *samples: str, count: int = 0) -> None:
        """Something needs a person, so the run cannot end `ok`."""
        with self._lock:
            _record(self._totals.problems, code, message, samples, count or len(samples) or 1)

    def notice(self, code: str, message: str, *samples: str, count: int = 0) -> None:
        """Something lasting and harmless, which never changes the outcome."""
        with self._lock:
            _record(self._totals.notices, code, message, samples, count or len(samples) or 1)

    def tell(self, code: str, reason: str, *samples: str) -> None:
        (self.notice if isinstance(reason, Harmless) else self.problem)(code, str(reason), *samples)

    def add(self, totals: Totals) -> None:
        with self._lock:
            self._totals.add(totals)

    def take(self) -> Totals:
        """Everything collected since the last take."""
        with self._lock:
            totals, self._totals = self._totals, Totals()
        return totals

    def so_far(self) -> dict[str, int]:
        with self._lock:
            return dict(self._so_far)


def _record(
    findings: dict[str, Finding], code: str, message: str, samples: Iterable[str], count: int
) -> None:
    cause = f"{code} {_PARTICULARS.sub('', message)}"
    if cause not in findings and sum(f.code == code for f in findings.values()) >= CAUSES_PER_CODE:
        cause, message = code, "More of this kind, with other causes."
    finding = findings.setdefault(cause, Finding(code, message))
    finding.count += count
    finding.samples = sorted({*finding.samples, *samples})[:SAMPLES]
