"""What must stay true of the schema from release to release."""

import re

from harness import SOURCE
from layer.tracing import trace


def test_manual_lists_every_event_and_field(tmp_path):
    trace(tmp_path, "mock", "endings", "return")
    [file] = tmp_path.glob("*.events")
    schema = file.read_bytes()[56:].partition(b"\0")[0].decode()
    page = (SOURCE / "docs/events.md").read_text()
    for event, *fields in map(str.split, schema.splitlines()):
        [row] = re.findall(rf"^\| `{event}`.*", page, re.MULTILINE)
        shared = "`command` `queue` `waits_for`" if event.startswith("enqueue_") else ""
        assert [f for f in fields if f"`{f.partition(':')[0]}`" not in row + shared] == [], event
