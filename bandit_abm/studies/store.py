"""The stored format: a NumPy archive for each finished part, and a record that lists them. It holds no pickle."""

import io
import json
import uuid
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.errors import InputError
from bandit_abm.experiments.export import RECORD, write_durably
from bandit_abm.measures.base import Measure

FORMAT = 4  # 1 had no evolution, 2 had no stopping and no estimates, and 3 had no measures of users'
READABLE = (1, 2, 3, 4)
PARTS = "parts"
ARRAYS = ("steps", "pull_steps", "pulls")
TABLES = ("curves", "runs", "estimates")
OF_MEASURES = ("name", "heading", "title", "over_run", "lower_is_better", "of", "is_share", "is_percent")
OPTIONAL = ("earned", "most_regret", "last_shares", "means_met")  # which a part may lack


class Parts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / PARTS

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def write(self, key: str, part: Outcome) -> None:
        """The part is whole or absent, whenever the process dies."""
        about = {"format": FORMAT, "key": key, "groups": part.groups, "arm_names": part.arm_names, "note": part.note}
        arrays = {name: getattr(part, name) for name in ARRAYS + OPTIONAL if getattr(part, name) is not None}
        for table in TABLES:
            about[table] = list(columns := getattr(part, table))
            arrays |= {f"{table}.{name}": values for name, values in columns.items()}
        about["measures"] = [{name: getattr(each, name) for name in OF_MEASURES} for each in part.own_measures]
        about["traits"] = traits = [(group, name) for group, own in part.traits.items() for name in own]
        arrays |= {f"traits.{i}": part.traits[group][name] for i, (group, name) in enumerate(traits)}
        buffer = io.BytesIO()
        np.savez(buffer, about=np.array(json.dumps(about)), **arrays)
        self.folder.mkdir(parents=True, exist_ok=True)
        unfinished = self.folder / f".{key}-{uuid.uuid4().hex}.writing"
        try:
            write_durably(unfinished, buffer.getvalue())
            unfinished.replace(self.path(key))
        finally:
            unfinished.unlink(missing_ok=True)

    def read(self, key: str) -> Outcome | None:
        """The part, or None if it is absent or damaged."""
        try:
            content = self.path(key).read_bytes()
            if zipfile.ZipFile(io.BytesIO(content)).testzip():
                return None
            archive = np.load(io.BytesIO(content), allow_pickle=False)
            about = json.loads(archive["about"].item())
            if about["format"] not in READABLE or about["key"] != key:
                return None
            fields = {name: about[name] for name in ("groups", "arm_names", "note")}
            for table in TABLES:
                fields[table] = {name: archive[f"{table}.{name}"] for name in about.get(table, ())}
            fields |= {name: archive[name][()] for name in OPTIONAL if name in archive}
            fields["own_measures"] = [Measure(**each) for each in about.get("measures", ())]
            fields["traits"] = {}
            for i, (group, name) in enumerate(about.get("traits", ())):
                fields["traits"].setdefault(group, {})[name] = archive[f"traits.{i}"]
            return Outcome(agents={}, **fields, **{name: archive[name] for name in ARRAYS})
        except Exception:  # damage raises a dozen kinds, depending on the byte that it hits
            return None


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        version = record["study_format"]
    except (OSError, ValueError, TypeError, KeyError):
        hint = " Run the study again to finish it." if (folder / PARTS).is_dir() else ""
        raise InputError(f"{str(folder)!r} holds no finished study.{hint}") from None
    if version not in READABLE:
        raise InputError(
            f"{str(folder)!r} is stored in format {version}, and this release reads up to {FORMAT}. Upgrade it."
        )
    return record
