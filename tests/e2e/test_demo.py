"""The demo's verdict can fail."""

import sys

from tests.support.processes import sheethook

# With no markers, the reply that the demo loses doubles its rows.
DEMO_WITHOUT_MARKERS = """
from sheethook.cli.app import main
from sheethook.sheet import batch_requests
from sheethook.sheet.sending import BatchSender

BatchSender._look_up = lambda *_: None
batch_requests.marker_requests = lambda *_: []
main()
"""


def test_the_demo_fails_when_a_row_is_doubled(tmp_path):
    done = sheethook(tmp_path, "-c", DEMO_WITHOUT_MARKERS, "demo", command=sys.executable)
    assert (done.returncode, "FAILED" in done.stdout) == (1, True)
    assert ("1 reply lost" in done.stdout, " 0 extra" in done.stdout) == (True, False)
