"""Prints the Python package's report for each capture that is named, as one JSON array."""

import json
import sys
from pathlib import Path

import holdshort

print(json.dumps([vars(holdshort.replay(Path(name).read_bytes())) for name in sys.argv[1:]]))
