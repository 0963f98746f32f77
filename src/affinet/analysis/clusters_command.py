"""``affinet manet``."""

from typing import Any

from affinet.analysis.command import Command
from affinet.data.settings import AttendanceReading
from affinet.manet.settings import ManetSettings
from affinet.settings import FILE, setting


class Manet(Command, ManetSettings, AttendanceReading):
    """overlapping clusters of actors, from the events they attend

    examples:
      affinet manet attendance.csv --clusters 2 --out results
      affinet manet attendance.csv --clusters 1-4 --events events.csv --out results
    """

    model, group = "manet", "data"

    attendance: Any = setting(
        None,
        FILE,
        "A 0/1 matrix of actors by events, or a list of actor,event pairs.",
        flag="ATTENDANCE",
        required=True,
    )

    def analyse(self, *context: Any) -> Any:
        from affinet.analysis.clusters import analyse_attendance

        return analyse_attendance(self, *context)
