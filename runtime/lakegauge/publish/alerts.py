"""Alerts go to a Notifications topic, at least once."""

from dataclasses import dataclass

from lakegauge.cloud.clients import Clients, call
from lakegauge.status.record import Alert

_LONGEST_TITLE = 255


@dataclass(frozen=True)
class Topic:
    clients: Clients
    id: str
    endpoint: str | None
    deployment: str

    def send(self, alert: Alert) -> None:
        from oci.ons.models import MessageDetails

        message = MessageDetails(
            title=f"[{self.deployment}] {alert.title}"[:_LONGEST_TITLE],
            body="\n".join([*alert.changes, "", f"Key: {self.deployment}/{alert.key}"]),
        )
        client = self.clients.get("ons.NotificationDataPlaneClient", self.endpoint)
        call(lambda: client.publish_message(self.id, message), to="send an alert", grant="use ons-topics")
