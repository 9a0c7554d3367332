"""Delivering alerts at least once. Each channel has an outbox, so one that is down holds up no other."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from lakegauge.cloud.web import RejectedError
from lakegauge.deadline import time_limit
from lakegauge.log import Failures, log
from lakegauge.publish.channels import Channel
from lakegauge.status.alerts import delivered, outbox_claimed, outbox_for
from lakegauge.status.record import Alert, Record
from lakegauge.store.records import Records, StoredRecord

_SECONDS_PER_ALERT = 10


@dataclass
class AlertPublisher:
    name: str
    channel: Channel
    records: Records
    failures: Failures
    is_down: bool = False
    """Waiting for it again, record by record, would use up the call's time."""

    def publish(self, datasets: Collection[str] = ()) -> None:
        """Empty this channel's outbox in every record that has been read or written."""
        for stored in list(self.records.opened.values()):
            if stored.last_seen and self.name in stored.last_seen.alerts.outboxes:
                with self.failures.isolated("record", stored.subject):
                    self._empty(stored, stored.last_seen)

    def sweep(self) -> None:
        self.publish()

    def _empty(self, stored: StoredRecord[Record], record: Record) -> None:
        channel, sender = self.name, self.records.sender
        if not (outbox_for(record, channel, sender) or self.is_down):
            record = stored.change(partial(outbox_claimed, channel=channel, sender=sender))
        if not (outbox := outbox_for(record, channel, sender)):
            return
        sent = []
        # In order, and no further than a failure: a recovery must not overtake its alert.
        with self.failures.isolated("alert", stored.subject):
            for alert in () if self.is_down else outbox:
                self._send(alert)
                sent.append(alert)
                log("alerted", subject=stored.subject, channel=channel, key=alert.key)
        stored.change(partial(delivered, channel=channel, sender=sender, alerts=sent))

    def _send(self, alert: Alert) -> None:
        try:
            with time_limit(_SECONDS_PER_ALERT):
                self.channel.send(alert)
        except Exception as error:
            self.is_down = not isinstance(error, RejectedError)  # It may still take other records' alerts.
            raise
