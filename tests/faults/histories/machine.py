"""Generates random histories, each of which depends only on its setup, seed and index.

Hypothesis is not used here, because it mixes the constants of every imported module into its
draws. Its seed therefore gives different histories after different tests.
"""

import math
from dataclasses import replace
from itertools import product
from random import Random

from more_itertools import interleave

from catalog_sync.config.schema import DAY
from catalog_sync.engine.rules import OutOfScope
from catalog_sync.model.items import Absence
from catalog_sync.model.resources import MARK
from tests.faults.histories.estate import STATUS, TABLES, Setup, parts_of
from tests.faults.histories.history import NO_TROUBLE, History
from tests.faults.histories.referee import FAILURES
from tests.faults.histories.workers import Trouble

STEPS = 5  # each is some edits and then a command, or a flood of events
SETUPS = [Setup(owns, absence) for owns in (True, False) for absence in Absence]
FAULTS = (
    *("list fails", "list is short", "read fails", "no columns"),
    *("target is down", "target cannot say", "delete check fails"),
    *("batch is refused", "write is refused", "answer is lost"),
)

# Tables are counted from one in focus, which most steps pick, so that they meet each other.
NUMBERS = [0, 0, 0, 0, 1, 3, 6]
PARTS = list(product(NUMBERS, [0, 0, 1, 2]))
FIELDS = [0, 0, 1, 2, 3]
MANY = range(2, 7)
POINTS = [*product([0, 1, 2, 3, 4, 5, 6, 9] * 3, ["calls"]), *product(range(24), ["any"])]


def steps(name, *arguments):
    return list(product([name], *arguments))


def evenly(*kinds):
    """One list, in which each kind is about as likely."""
    longest = max(map(len, kinds))
    return list(interleave(*(kind * math.ceil(longest / len(kind)) for kind in kinds)))


SOURCE_EDITS = evenly(
    steps("write", PARTS, FIELDS),
    steps("clear", PARTS, FIELDS),
    steps("drop", PARTS),
    steps("add", NUMBERS),
    steps("drop_many", MANY) + steps("add_many", MANY),
)
PEOPLES_EDITS = evenly(
    steps("person_writes", PARTS, FIELDS),
    steps("person_clears", PARTS, FIELDS),
    steps("person_acts", PARTS, ["status", "comment", "unmark", "delete"]),
)
UPSETS = [
    *steps("days_pass", [1, 8]),
    *steps("lose_state", [False, False, True]),
    *steps("toggle", ["narrow_filter", "maps_notes"]),
    *steps("pause", [True, False]),
]
EDITS = evenly([None], SOURCE_EDITS, SOURCE_EDITS, PEOPLES_EDITS, UPSETS)
OTHER_WORKERS = [("event", 0), ("event", 0), ("event", 1), ("run",), ("run",), ("pause", True)]
TROUBLES = evenly(
    [None],
    steps("fault", FAULTS, NUMBERS),
    steps("crash", POINTS, [True, True, False]),
    steps(
        "race",
        POINTS,
        [("write", (0, 0), 0), ("drop", (0, 0)), ("add", 0)],
        OTHER_WORKERS,
        [False, True],
    ),
)

# With another worker beside it, the referee could not say what an override covers.
TROUBLES_ALONE = [it for it in TROUBLES if not it or it[0] != "race"]
OVERRIDES = [
    {"approve": True},
    {"adopt": True},
    {"out_of_scope": OutOfScope.PRUNE},
    {"out_of_scope": OutOfScope.RELEASE},
]

# Each of Machine's commands, with the values that each of its arguments besides `dice` can take.
COMMANDS = {
    "run": {},
    "event": {},
    "changes": {},
    "flood": {"count": MANY},
    "snapshot": {"age": [1, 2, None]},
    "override": {},
    "undo": {"age": [1, 2], "approve": [False, True], "resume": [False, True]},
}


class Machine:
    """Plays commands on a History, and records each detail in `log`.

    The details of a command are drawn from a generator that is seeded with the setup and with
    every command and `dice` value so far.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.log: list[str] = []
        self._rolls: list[tuple[str, int]] = []
        self._waits = True  # for the leases of a worker that has crashed

    def first_run(self, dice):
        pick = self._roll("first", dice)
        self._focus = pick([0, 1, 4])
        varied = {"delete_after": pick([7 * DAY, 0]), "shard_size": pick([1000, 1000, 60])}
        self.log.append(f"  {varied}, focus on {self._table(0)}")
        self.history = History(replace(self._setup, **varied))
        self.history.run(self._prepare() if pick([True, False]) else NO_TROUBLE)

    def run(self, dice):
        self._roll("run", dice)
        self.history.run(self._prepare())

    def event(self, dice):
        """For any table at any time, so events are lost, late and doubled."""
        pick = self._roll("event", dice)
        tables = [self._table(pick(NUMBERS)) for _ in range(2)]
        self.log.append(f"  for {tables}")
        self.history.event(*tables, trouble=self._prepare())

    def changes(self, dice):
        self._roll("changes", dice)
        self.history.run(self._prepare(), event=True)

    def flood(self, dice, count):
        self._roll(f"flood {count}", dice)
        self._prepare([None])
        for number in range(count):
            self._do("drop", (number, 0))
            self._do("event", number)

    def snapshot(self, dice, age):
        self._roll(f"snapshot {age}", dice)
        trouble = self._prepare()
        if age and (snapshots := self.history.snapshots()):
            self.history.run(trouble, snapshot=snapshots[-age:][0])
        else:
            self.history.crawl(trouble)

    def override(self, dice):
        pick = self._roll("override", dice)
        self.log.append(f"  {(flags := pick(OVERRIDES))}")
        if "out_of_scope" in flags:
            self._do("toggle", pick(["narrow_filter", "maps_notes"]))
        self.history.run(self._prepare(TROUBLES_ALONE), **flags)

    def undo(self, dice, age, approve, resume):
        self._roll(f"undo {age} {approve} {resume}", dice)
        trouble = self._prepare(TROUBLES_ALONE)
        if runs := self.history.undoable():
            self.history.undo(runs[-age:][0], trouble, approve)
            self.history.pause(not resume)

    def _roll(self, command, dice):
        self._rolls.append((command, dice))
        self._pick = Random(f"{self._setup} {self._rolls}").choice
        return self._pick

    def _prepare(self, troubles=TROUBLES) -> Trouble:
        """Makes some edits, and gives what the next command is to meet."""
        if self.history.workers and self.history.workers[-1].dead and self._waits:
            self.history.leases_expire()
        for edit in filter(None, [self._pick(EDITS) for _ in range(3)]):
            self._do(*edit)
        self.log.append(f"  trouble: {(trouble := self._pick(troubles))}")
        match trouble:
            case "fault", kind, number:
                for changed in (
                    (number, 2) if kind in FAILURES else ()
                ):  # so that it has work to hit
                    self._do("write", (changed, 0), 0)
                return Trouble(kind, self._table(number))
            case "crash", (at, points), waits:
                self._waits = waits
                self._do("write", (0, at % 2), at % 3)
                return Trouble("crash", at=at, points=points)
            case "race", (at, points), change, other, stalls:

                def meanwhile():
                    # No lease can stop a write that is sent just after its last check.
                    if stalls and points == "calls":
                        self.history.leases_expire()
                    self._do(*change)
                    self._do(*other)

                return Trouble("race", at=at, points=points, meanwhile=meanwhile)
        return NO_TROUBLE

    def _do(self, *edit):
        history = self.history
        self.log.append(f"  {edit}")
        match edit:
            case "write" | "person_writes" | "person_clears" as name, where, number:
                getattr(history, name)(self._part(where), self._field(number))
            case "clear", where, number:
                history.clear(self._field(number), self._part(where))
            case "drop", where:
                history.drop(self._part(where))
            case "add" | "event" as name, number:
                getattr(history, name)(self._table(number))
            case "drop_many", count:
                history.drop(*map(self._table, range(count)))
            case "add_many", count:
                history.add(*map(self._table, range(count)))
            case "person_acts", where, "delete":
                history.person_deletes(self._part(where))
            case "person_acts", where, "unmark":
                history.person_clears(self._part(where), MARK)
            case "person_acts", where, what:
                history.person_writes(self._part(where), STATUS if what == "status" else what)
            case "lose_state", journal_too:
                history.lose_state(journal_too=journal_too)
            case "toggle", setting:
                history.configure(**{setting: not getattr(history.estate.setup, setting)})
            case name, *arguments:
                getattr(history, name)(*arguments)

    def _table(self, number):
        """Counted from the focus, round the area `a`. The last is the other area's."""
        return TABLES[6 if number == 6 else (self._focus + number) % 6]

    def _part(self, where):
        return parts_of(self._table(where[0]))[where[1]]

    def _field(self, number):
        return self._setup.fields[number % len(self._setup.fields)]


def generate_steps(setup: Setup, seed: int, index: int) -> list[tuple[str, dict]]:
    """Returns the commands of one history, each as a method of Machine and its arguments."""
    random = Random(f"{setup} {seed} {index}")
    history_steps = []
    for command in ["first_run", *random.choices(list(COMMANDS), k=STEPS)]:
        choices = COMMANDS.get(command, {})
        arguments = {name: random.choice(values) for name, values in choices.items()}
        history_steps.append((command, {"dice": random.getrandbits(32), **arguments}))
    return history_steps


def play_history(setup: Setup, history_steps: list[tuple[str, dict]]) -> Machine:
    """Plays the steps and settles the job. A failure carries the log and the call to replay it."""
    machine = Machine(setup)
    try:
        for command, arguments in history_steps:
            machine.log.append(f"{command} {arguments}")
            getattr(machine, command)(**arguments)
        machine.history.settle()
    except Exception as error:
        error.add_note("\n".join(machine.log))
        error.add_note(f"To replay: play_history(SETUPS[{SETUPS.index(setup)}], {history_steps})")
        raise
    return machine
