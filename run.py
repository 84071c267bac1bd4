"""Compare populations: `python run.py --help`."""

from bandit_abm.cli import main

if __name__ == "__main__":
    main("compare")
