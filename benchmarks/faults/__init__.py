"""Whether acknowledged work survives crashes, and many markers at once. The exams are generated."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.faults import kills, team


def run(data: Path | None, seed: int) -> dict[str, float]:
    # Its actions must not reach the data of whoever runs this.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with patch.dict(os.environ, SECOND_MARKER_HOME=str(Path(folder, "kills"))):
            crashed = kills.run(200, seed)
        with patch.dict(os.environ, SECOND_MARKER_HOME=str(Path(folder, "team"))):
            crowded = team.run(markers=20, sittings=10, examinees=200, model="acta", seed=seed)
    return crashed | crowded | {"lost": crashed["lost"] + crowded["lost"]}
