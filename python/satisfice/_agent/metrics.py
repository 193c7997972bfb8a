"""An agent's status as Prometheus's metrics."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from .._base.extras import extra
from .._base.text import brief
from .status import Status

# Each metric's field of `ArmStatus`, and its help. The library adds `_total` to a counter's name.
_COUNTERS = {
    "calls": ("calls", "Calls that have ended, but for withdrawn ones."),
    "hits": ("hits", "Calls that were answered, and did not miss the target."),
    "failures": ("failures", "Calls that failed, or passed their deadline."),
    "spend": ("spend", "The sum of the calls' prices."),
}
_GAUGES = {
    "calls_in_flight": ("pending", "Calls that have not ended."),
    "limit_calls": ("limit", "The calls in flight at which the arm is passed over."),
    "arm_down": ("down", "Whether the arm is down."),
    "arm_silent": ("silent", "Whether the arm is passed over since its calls hang, or are all withdrawn."),
}
# These are fields of `Status`.
_FLAGS = {
    "level_met": ("satisfied", "Whether the level is met."),
    "sharing_up": ("sharing", "Whether this worker is in step with the shared record."),
    "recording_up": ("recording", "Whether this worker's latest line reached the log."),
}


class Collector:
    """What a registry of `prometheus_client` asks for metrics. `worker` gives the label of the agent's own totals."""

    def __init__(self, status: Callable[[], Status], worker: Callable[[], str], namespace: str) -> None:
        self._families = extra("prometheus", "prometheus_client", "agent.collector").metrics_core
        if not isinstance(namespace, str) or not re.fullmatch(r"[a-zA-Z_]\w*", namespace, re.ASCII):
            raise ValueError(f"namespace must be a name such as 'chat_router', not {brief(namespace)}")
        self._status, self._worker, self._namespace = status, worker, namespace

    def collect(self) -> Iterator[Any]:
        status = self._status()
        # Scrapes may reach any worker. Unless the totals are the fleet's, one series of them would seem to keep resetting.
        worker = "all" if status.sharing else self._worker()
        counter, gauge = self._families.CounterMetricFamily, self._families.GaugeMetricFamily
        for kind, metrics in ((counter, _COUNTERS), (gauge, _GAUGES)):
            for name, (field, about) in metrics.items():
                family = kind(f"{self._namespace}_{name}", about, labels=["arm", "worker"])
                for arm, own in status.arms.items():
                    if (value := getattr(own, field)) is not None:
                        family.add_metric([arm, worker], float(value))
                yield family
        for name, (field, about) in _FLAGS.items():
            value = getattr(status, field)
            yield gauge(f"{self._namespace}_{name}", about, None if value is None else float(value))

    # A registry then refuses a second collector with the same names, which would make the page invalid.
    describe = collect
