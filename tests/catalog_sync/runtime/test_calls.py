import logging
import time

import pyrate_limiter
import pytest

from catalog_sync.errors import DeniedError, TransientError, UnauthenticatedError
from catalog_sync.model.tally import Tally
from catalog_sync.runtime import calls, logs
from catalog_sync.runtime.calls import ATTEMPTS, FAILURES_UNTIL_DOWN, Caller, Quota
from catalog_sync.runtime.streams import in_parallel


def failing(error):
    def send():
        raise error("no")

    return send


@pytest.mark.parametrize(
    ("error", "attempts", "renewals"),
    [(TransientError, ATTEMPTS, 0), (UnauthenticatedError, 2, 1), (DeniedError, 1, 0)],
)
def test_what_is_tried_again(error, attempts, renewals):
    tally, renewed = Tally(), []
    with pytest.raises(error):
        Caller("service", tally, 0, lambda: renewed.append(1)).call("x", failing(error))

    assert (tally.take().calls, len(renewed)) == ({"service": attempts}, renewals)


def test_a_service_that_is_down_gets_single_attempts():
    tally = Tally()
    caller = Caller("service", tally, 0, list)
    for _ in range(FAILURES_UNTIL_DOWN + 10):
        with pytest.raises(TransientError):
            caller.call("x", failing(TransientError))

    assert tally.take().calls == {"service": FAILURES_UNTIL_DOWN * ATTEMPTS + 10}


def test_calls_use_up_their_quota():
    quota = Quota(("reads", "project", "eu"), calls=3)
    for _ in range(3):
        Caller("service", Tally(), 0, list).call("x", list, quota=quota)

    assert not calls._limiter(quota).try_acquire(blocking=False)


class Lines(logging.Handler):
    def __init__(self):
        super().__init__(logging.INFO)
        self.lines = []

    def emit(self, record):
        self.lines.append(record.getMessage())


def test_debug_lines_appear_only_after_a_failure_and_only_the_last():
    output = Lines()
    logs.send_logs_to(output)
    with logs.watching("job", Tally()):
        for number in range(500):
            logs.log.debug("line %d", number)
        assert output.lines == []
        logs.write_out_debug_lines()

    assert output.lines == [f"line {number}" for number in range(300, 500)]


def test_threads_that_start_together_share_one_quota(monkeypatch):
    made, real = [], pyrate_limiter.Limiter

    def slowly(rate):
        made.append(rate)
        time.sleep(0.05)
        return real(rate)

    monkeypatch.setattr(pyrate_limiter, "Limiter", slowly)
    caller, quota = calls.Caller("s", Tally(), 0, lambda: None), calls.Quota(("together",), 8)

    in_parallel(lambda _: caller.call("get", int, quota=quota), range(8), 8)

    assert len(made) == 1
