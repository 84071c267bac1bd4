"""One call of the notation as controls: a name from a family's registry, and its parameters."""

from contextlib import suppress
from typing import Any

from bandit_abm.dashboard.controls import rates
from bandit_abm.dashboard.controls.inputs import Inputs, blamed, read
from bandit_abm.dashboard.controls.sources import Source, Upload
from bandit_abm.errors import InputError
from bandit_abm.spec.catalog import describe
from bandit_abm.spec.fields import Field, is_common, parameters_of
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.registry import is_builtin
from bandit_abm.world import LabelledArms, SegmentsArms, TableArms
from bandit_abm.world.networks.graphs import EdgesNetwork

NONE = "none"
COLUMNS = {TableArms: ("arm", "reward", "count", "successes", "trials"), LabelledArms: ("label",)}
FIRST_TEXTS = {SegmentsArms: {"rates": rates.written(rates.EXAMPLE)}}  # where a blank would give no model


class Nothing:
    """No drift, network, evolution or test."""

    notation_name = NONE
    reads_files = False


class Choice(Inputs):
    """`spec` must come from a preset or the command line, since a path in it is trusted."""

    cls: Any

    def __init__(self, family: Any, spec: Spec | None, optional: bool = False) -> None:
        self.classes = ({NONE: Nothing} if optional else {}) | family.registry
        given = spec.given if spec else {}
        super().__init__(spec.cls if spec else Nothing, given)
        self.locked = {name: value for name, value in given.items() if name in self.usual.keys() - self.fields}
        self.sources = {self.cls: Source(given["path"])} if self.takes_upload else {}
        self.set_aside: dict[type, tuple[dict[str, str], dict[str, Any]]] = {}  # of the classes picked before
        self.arriving: tuple[type, Upload] | None = None

    @property
    def source(self) -> Source | None:
        return self.sources.get(self.cls)

    @property
    def takes_upload(self) -> bool:
        return self.cls.reads_files and is_builtin(self.cls)

    @property
    def takes_test(self) -> bool:
        return is_common(self.cls, "until")

    @property
    def usual(self) -> dict[str, Field]:
        """Without a rule's `until`, which is a choice of its own."""
        return {n: f for n, f in parameters_of(self.cls).items() if n != "until" or not self.takes_test}

    @property
    def fields(self) -> dict[str, Field]:
        """Nothing that could name a file gets a control. In a user's class, any text could."""
        fields = self.usual
        if not self.cls.reads_files:
            return fields
        return {n: f for n, f in fields.items() if (n != "path" if self.takes_upload else f.kind != "other")}

    def pick(self, name: str) -> None:
        """What was set for a class is there again when it is picked again."""
        self.set_aside[self.cls] = self.texts, self.locked
        self.cls = self.classes[name]
        self.texts, self.locked = self.set_aside.get(self.cls, (dict(FIRST_TEXTS.get(self.cls, {})), {}))

    def receive(self, name: str, size: int, offset: int, chunk: bytes) -> bool:
        """Take a part of an upload, and say whether it is whole. It is for the class that was picked when it began."""
        if offset == 0:
            self.arriving = None
            self.arriving = self.cls, Upload(name, size)
        if self.arriving is None or not self.arriving[1].add(chunk):
            return False
        (cls, upload), self.arriving = self.arriving, None
        upload.check_format()
        self.sources[cls] = upload
        return True

    def listed(self, name: str) -> list[str]:
        """The names that are typed in a control, if they can be read."""
        with suppress(InputError):
            if (text := self.texts.get(name)) and not isinstance(names := read(self.fields[name], text), str):
                return list(names or ())
        return []

    def drop_absent(self) -> list[str]:
        """Make blank the controls that name a sheet or a column that the file lacks, and say which."""
        if self.cls not in COLUMNS or not self.source:
            return []
        dropped = []
        if self.texts.get("sheet") and self.texts["sheet"] not in self.source.sheets:
            dropped.append(f"sheet ({self.texts.pop('sheet')})")
        columns = {column.casefold() for column in self.source.columns(self.texts.get("sheet") or None)}
        named = {role: [self.texts[role]] for role in COLUMNS[self.cls] if self.texts.get(role)}
        for name, own in (named | {name: self.listed(name) for name in ("columns", "features")}).items():
            if columns and not columns.issuperset(map(str.casefold, own)):
                dropped.append(f"{name} ({self.texts.pop(name)})")
        return dropped

    def check(self) -> bool:
        """A file is read whatever else is wrong, so that its summary is never of other choices or another file."""
        if super().check() and self.takes_upload:
            with suppress(InputError), blamed(self):
                self.spec()
        if self.errors and self.source:
            self.source.forget()
        return not self.errors

    def spec(self, **more: Any) -> Spec | None:
        if self.cls is Nothing:
            return None
        if not self.takes_upload:
            return Spec(self.cls, **self.locked, **self.given(), **more)
        if self.source is None:
            raise InputError("choose a file to go on.")
        if self.cls is LabelledArms and not self.texts.get("label"):
            raise InputError("label is blank. Choose the column that has each row's right answer.")
        spec = Spec(self.cls, path=self.source.name, **self.given())
        self.source.fill(spec)
        return spec

    def view(self) -> dict[str, Any]:
        controls = self.controls()
        if self.cls in COLUMNS and self.source:
            columns = self.source.columns(self.texts.get("sheet") or None)
            for name, found in (dict.fromkeys(COLUMNS[self.cls], columns) | {"sheet": self.source.sheets}).items():
                options = dict.fromkeys(["", *found, controls[name]["text"]])
                controls[name] |= {"options": list(options), "wide": name == "sheet"}
            # The sheet decides which columns there are, so it comes first.
            sheet = controls.pop("sheet")
            controls = ({"sheet": sheet} if len(sheet["options"]) > 1 else {}) | controls
        if "payoffs" in controls and controls["payoffs"]["grid"]:
            controls["payoffs"]["names"] = self.listed("names")
        if self.cls is EdgesNetwork:
            controls["directed"]["options"] = ["", "True", "False"]
        about = None if self.cls is Nothing else describe(self.cls)
        return {
            "name": self.cls.notation_name,
            "names": list(self.classes),
            "about": about.summary.replace("`", "") if about else "",
            "rule": about.rule.replace("`", "") if about else "",
            "controls": list(controls.values()) if self.source or not self.takes_upload else [],
            "takes_upload": self.takes_upload,
            "file": self.source.name if self.source else "",
            "summary": self.source.summary if self.source else "",
            "error": self.errors.get("", ""),
        }
