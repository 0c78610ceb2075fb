"""Uses a library as a small application would, and writes each result to a file result-NAME.

    routines_client.py clblast|clfft|pyopencl
"""

import sys
from pathlib import Path

import routines

CALLS_OF_EACH = 10


def main() -> None:
    queue = routines.make_queue()
    for routine in getattr(routines, f"{sys.argv[1]}_routines")(queue):
        routine.work()
        if not routine.is_right(routine.result()):
            sys.exit(f"{routine.name} gave a wrong result")
        for _ in range(CALLS_OF_EACH - 1):
            routine.work()
        Path(f"result-{routine.name}").write_bytes(routine.result().tobytes())


if __name__ == "__main__":
    main()
