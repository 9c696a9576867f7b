"""The CPU time and memory of reading a large CSV file, beside those of another checkout.

python -m benchmarks.reading N_ROWS [OTHER_CHECKOUT]
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import resumable, show

# Each checkout reads in a process of its own. A small file goes first, to load what is compiled.
_READ = """
import json, resource, sys, time
from skgaifman import read_facts
read_facts(sys.argv[1])
start = time.process_time()
facts = read_facts(sys.argv[2])
seconds, peak = time.process_time() - start, resource.getrusage(0).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps({"facts": len(facts), "cpu_seconds": seconds, "peak_gb": peak / 1e9}))
"""


def write_rows(path: Path, n_rows: int) -> None:
    """Write random facts, over 50 relations and an entity for every ten rows."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("head,relation,tail\n")
        for _ in range(0, n_rows, size := min(n_rows, 100_000)):
            rows = rng.integers([n_rows // 10, 50, n_rows // 10], size=(size, 3)).tolist()
            file.writelines(f"entity_{h},relation_{r},entity_{t}\n" for h, r, t in rows)


def measure(n_rows: int, checkouts: list[str]) -> list[dict[str, object]]:
    """Read one file with each checkout."""
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_rows(small, 100)
        write_rows(large, n_rows)
        command = [sys.executable, "-c", _READ, small, large]
        return [
            {"checkout": checkout, **json.loads(subprocess.check_output(command, cwd=checkout))}
            for checkout in checkouts
        ]


if __name__ == "__main__":
    n_rows, checkouts = int(sys.argv[1]), [".", *sys.argv[2:]]
    show(resumable(f"reading-{n_rows}-{len(checkouts)}", measure, n_rows, checkouts, apart=False))
