"""Every benchmark in turn, as Markdown. Run it while nothing else does."""

import os
import subprocess
import sys
from pathlib import Path

# Spinning threads of BLAS would make the alternatives look slower than they are.
ONE_THREAD = os.environ | {"OPENBLAS_NUM_THREADS": "1"}

if __name__ == "__main__":
    for name in (
        "alternatives",
        "rules_and_worlds",
        "users_rules",
        "own_measures",
        "mesa_model",
        "scaling",
        "commands",
        "evolution",
        "games",
        "experiments",
        "contexts",
        "logs",
        "study",
        "page",
    ):
        print(f"## {name}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True, env=ONE_THREAD)
