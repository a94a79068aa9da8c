import os
import sys
from pathlib import Path

# Flower contacts its makers unless told not to, and reads these on import.
os.environ["FLWR_TELEMETRY_ENABLED"] = "0"
os.environ["FLWR_DISABLE_UPDATE_CHECK"] = "1"
os.environ["FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION"] = "1"

# PyTorch's threads spin while they wait, which on small tensors and a busy machine costs minutes.
os.environ["OMP_NUM_THREADS"] = "1"

# Triton reads this on import.
os.environ.setdefault("TRITON_INTERPRET", "1")

for app in ("flower", "flower-adam"):
    sys.path.append(str(Path(__file__).parents[3] / "examples" / app))
