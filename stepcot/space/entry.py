"""stepcot as a Hugging Face Space, on ZeroGPU or on a CPU. `stepcot space` stages it as app.py."""

import os

# torch would count the host's cores, and not the Space's.
if cores := os.environ.get("CPU_CORES"):
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, int(float(cores)))))

try:
    import spaces  # Before torch, which it patches on ZeroGPU. Elsewhere it does nothing.
except ImportError:
    spaces = None  # type: ignore[assignment, unused-ignore]

from stepcot import Reasoner
from stepcot.ui.handlers import Explorer
from stepcot.ui.limits import PUBLIC
from stepcot.ui.web import serve

# ZeroGPU takes over the weights that are loaded before the app starts.
reasoner = Reasoner(
    model=os.environ.get("STEPCOT_MODEL") or None, server=os.environ.get("STEPCOT_SERVER") or None
)
explorer = Explorer(lambda: reasoner, PUBLIC, spaces and spaces.GPU(duration=PUBLIC.seconds))

if __name__ == "__main__":
    serve(explorer)
