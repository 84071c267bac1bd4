"""A study's file: its keys, and the errors that name a wrong one."""

import pprint
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic

from bandit_abm.charts.view import View
from bandit_abm.config import ARGUMENTS
from bandit_abm.data.paths import expanded
from bandit_abm.errors import InputError, suggestion
from bandit_abm.spec.notation import blaming, brief, plain

SHIPPED = Path(__file__).parent / "shipped"
MODEL_KEYS = tuple(name for name in ARGUMENTS if name != "population")


def as_list(values: Any) -> Any:
    """From Python, a range, a tuple or an array is as good as a list."""
    return [plain(value) for value in values] if isinstance(values, list | tuple | range) else plain(values)


def distinct(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("is an empty list")
    seen = set()
    for value in values:
        if not isinstance(value, str | int | float | list):
            raise ValueError(f"has {brief(value)}, which is not a number, true, false, text or a list")
        if (mark := repr(value) if isinstance(value, list) else value) in seen:
            raise ValueError(f"has {brief(value)} twice")
        seen.add(mark)
    return values


Values = Annotated[list[Any], pydantic.BeforeValidator(as_list), pydantic.AfterValidator(distinct)]


class Design(pydantic.BaseModel):
    """The keys of a study. Any other key must be an argument of the model, which checks its value."""

    model_config = pydantic.ConfigDict(strict=True, extra="allow")

    title: str = ""
    description: str = ""
    populations: list[str] | dict[str, str]
    sweep: dict[str, Values] = {}
    agents: Annotated[list[str], pydantic.AfterValidator(distinct)] = []
    runs: int = 2000
    steps: int = 1000
    seed: int = 0
    measure_from: int = 1
    metric: str = "regret"
    metric_title: str = ""
    curve: str | None = None
    logx: bool = False
    logy: bool = False
    bound: bool = False
    shares: bool = False
    estimates: bool = False

    @property
    def view(self) -> View:
        return View(self.curve, self.logx, self.logy, bound=self.bound)

    @property
    def model_arguments(self) -> dict[str, Any]:
        return self.model_extra or {}


KEYS = (*Design.model_fields, *MODEL_KEYS)


@dataclass
class Source:
    """A study as the user wrote it."""

    name: str
    text: str
    folder: Path  # which its paths start from
    keys: dict[str, Any]


def shipped() -> dict[str, Path]:
    return {file.stem: file for file in sorted(SHIPPED.glob("*.toml"))}


def read_source(study: str | Path | Mapping[str, Any]) -> Source:
    """From the name of a shipped study, the path of a file, or a dict of the same keys."""
    if isinstance(study, Mapping):
        return Source("study", pprint.pformat(dict(study), sort_dicts=False), Path(), dict(study))
    file = shipped().get(str(study)) or expanded(study)
    try:
        text = file.read_text("utf-8-sig")
        return Source(file.stem, text, file.parent, tomllib.loads(text))
    except FileNotFoundError:
        hint = suggestion(file.stem, shipped())
        raise InputError(f"{str(study)!r} is neither a file nor a shipped study.{hint}") from None
    except OSError as error:
        raise InputError(f"cannot read {str(study)!r}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{str(study)!r} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = """ Put text with backslashes in single quotes: arms = 'table("C:\\data.csv")'."""
        raise InputError(f"{str(study)!r} is not valid TOML: {error}.{hint if '\\' in text else ''}") from None


def read_design(source: Source, overrides: Mapping[str, Any]) -> Design:
    with blaming(source.name):
        check_keys(source.keys)
        if source.folder == SHIPPED and "measure_from" in source.keys and isinstance(overrides.get("steps"), int):
            # It goes on measuring the same part of a run.
            skipped = (source.keys["measure_from"] - 1) * overrides["steps"] // source.keys["steps"]
            overrides = {"measure_from": skipped + 1, **overrides}
        try:
            return Design.model_validate(source.keys | {name: plain(value) for name, value in overrides.items()})
        except pydantic.ValidationError as error:
            raise InputError(complaint(error.errors()[0])) from None


def check_keys(keys: dict[str, Any]) -> None:
    """The mistakes that need more said than pydantic would."""
    for key, value in keys.items():
        if key not in KEYS:
            raise InputError(f"unknown key {key!r}.{suggestion(str(key), KEYS)}")
        if key in MODEL_KEYS and not isinstance(value, str | int | float):
            raise InputError(f"{key} must be one value, not {brief(value)}. A list of values goes under [sweep].")
        if key in ("populations", "sweep") and isinstance(value, dict):
            for inner in filter(KEYS.__contains__, value):
                if key == "populations" or not isinstance(as_list(value[inner]), list):
                    raise InputError(f"{inner} is under [{key}]. Move it above the first [heading].")
    populations = keys.get("populations", ["ucb"])
    texts = list(populations.values()) if isinstance(populations, dict) else populations
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise InputError(f'populations must be a list of texts, such as ["ucb", "thompson"], not {brief(populations)}.')
    if not texts:
        raise InputError("populations is empty.")


def complaint(error: Any) -> str:
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    if error["type"] == "missing":
        return f"the key {key!r} is missing."
    if error["type"] == "value_error":
        return f"{key} {error['ctx']['error']}."
    return f"{key} {error['msg'].replace('Input should', 'must', 1)}, not {brief(error['input'])}."
