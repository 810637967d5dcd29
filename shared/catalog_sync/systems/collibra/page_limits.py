"""Tracks how large a Knowledge Graph page the instance accepts and answers in time."""

import threading

DEFAULT_NODE_CAP = 100_000
MAX_PAGE_ROWS = 5000
SUCCESSES_BEFORE_GROWTH = 20


class PageLimits:
    """Shared by all threads of one client, so that each limit is discovered once.

    A node cap is a setting of the instance, so it only goes down. A timeout may be temporary, so
    the row limit doubles again after a series of successful queries.
    """

    def __init__(self) -> None:
        self.node_cap = DEFAULT_NODE_CAP
        self.max_rows = MAX_PAGE_ROWS
        self._success_count = 0
        self._lock = threading.Lock()

    def get_page_size(self, row_cost: int) -> int:
        """Returns how many rows of `row_cost` nodes to request, which is at least one."""
        return max(1, min(self.node_cap // row_cost, self.max_rows))

    def lower_node_cap(self, node_cap: int) -> None:
        with self._lock:
            self.node_cap = min(self.node_cap, node_cap)

    def record_timeout(self, row_count: int) -> None:
        with self._lock:
            self.max_rows = max(1, min(self.max_rows, row_count // 2))
            self._success_count = 0

    def record_success(self) -> None:
        with self._lock:
            self._success_count += 1
            if self._success_count >= SUCCESSES_BEFORE_GROWTH:
                self.max_rows = min(self.max_rows * 2, MAX_PAGE_ROWS)
                self._success_count = 0
