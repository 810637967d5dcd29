"""The even estates of `scale` through `crawl`, Cloud Tasks and several `work` processes.

python -m tests.benchmarks.through_functions [ESTATE]...
"""

import sys

from tests.benchmarks.scale import EVEN, run

if __name__ == "__main__":
    for name in sys.argv[1:] or EVEN:
        run(name, deployed=True)
