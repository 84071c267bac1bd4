"""One browser tab: its state, and what it can ask for. Each action returns the views that it changed."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bandit_abm.dashboard.choice import Choice
from bandit_abm.dashboard.commands import command
from bandit_abm.dashboard.comparison import Comparison, Question
from bandit_abm.dashboard.inputs import Inputs, blamed
from bandit_abm.dashboard.presets import FIRST, PRESETS, Preset
from bandit_abm.dashboard.setup import Setup
from bandit_abm.dashboard.sources import Upload
from bandit_abm.dashboard.watch import Watch
from bandit_abm.errors import InputError
from bandit_abm.experiments.files import file_of
from bandit_abm.model import TestbedModel

Views = dict[str, Any]
USUAL_SIZE = {"runs": Question.runs, "steps": Question.steps}
COMMAND_LINE = "From the command line"


@dataclass
class Start:
    """What the server was started with."""

    arguments: dict[str, Any] = field(default_factory=dict)
    agents: list[str] = field(default_factory=list)


class Tab:
    ACTIONS = (
        "show", "preset", "edit", "pick", "add_group", "remove_group", "upload",
        "advance", "reset", "choose", "rebuild", "ask", "compare", "poll", "cancel", "replay", "download",
    )  # fmt: skip

    watch: Watch

    def __init__(self, start: Start) -> None:
        self.agents, self.presets = start.agents, PRESETS
        if start.arguments:
            # A seed alone varies the first preset.
            base = PRESETS[FIRST].arguments if start.arguments.keys() <= {"seed", "run"} else {}
            self.presets = {COMMAND_LINE: Preset("", base | start.arguments)} | PRESETS
        self.comparison: Comparison | None = None
        self.arriving: Upload | None = None
        self._load(FIRST)  # so there is a model, even if a file on the command line has since gone
        if start.arguments:
            self._load(COMMAND_LINE)

    def show(self) -> Views:
        speed = self.presets[self.preset_name].speed
        return self._form() | self._watch() | self.poll() | {"speed": speed}

    # The set-up

    def preset(self, name: str) -> Views:
        self.cancel()
        self._load(name)
        return self.show()

    def edit(self, owner: str, name: str, text: str) -> Views:
        self.setup.owners[owner].edit(name, text)
        return self._changed()

    def pick(self, owner: str, name: str) -> Views:
        self._choice(owner).pick(name)
        return self._changed()

    def add_group(self) -> Views:
        self.setup.add_group()
        return self._changed()

    def remove_group(self, index: int) -> Views:
        self.setup.remove_group(index)
        return self._changed()

    def upload(self, owner: str, name: str, size: int, offset: int, chunk: bytes = b"") -> Views:
        choice = self._choice(owner)
        if offset == 0:
            self.arriving = None
            try:
                with blamed(choice):
                    self.arriving = Upload(name, size)
            except InputError:
                return self._form()
        if self.arriving is None or not self.arriving.add(chunk):
            return {}
        choice.source, choice.texts, self.arriving = self.arriving, {}, None
        return self._changed()

    # Watch

    def advance(self, steps: int) -> Views:
        self.watch.live.advance(steps)
        return {"frame": self.watch.frame()}

    def reset(self) -> Views:
        self.watch.reset()
        return {"frame": self.watch.frame()}

    def choose(self, agent: int) -> Views:
        self.watch.live.chosen = agent % len(self.watch.live.agents)
        return {"frame": self.watch.frame()}

    def rebuild(self) -> Views:
        """Watch the set-up's own run. If the set-up has an error, the last good model stays."""
        self._build(self.watch.live.chosen)
        return self._form() | ({} if self.problem else self._watch())

    # Compare

    def ask(self, name: str, text: str) -> Views:
        self.question.edit(name, text)
        return self._form()

    def compare(self) -> Views:
        if planned := self._plan():
            self.cancel()
            self.comparison = planned
            planned.start()
        return self._form() | self.poll()

    def poll(self) -> Views:
        job = self.comparison
        if job is None:
            return {"progress": None, "report": None, "failure": ""}
        running = job.running  # read once, since the job's thread may end at any time
        return {
            "progress": job.share if running else None,
            "report": None if running else job.report,
            "failure": job.error,
        }

    def cancel(self) -> Views:
        if self.comparison:
            self.comparison.cancel()
        self.comparison = None
        return self.poll()

    def replay(self, label: str, which: str) -> Views:
        assert self.comparison is not None
        self.watch = self.comparison.replay(label, which)
        return self._watch() | {"view": "watch"}

    def download(self, name: str) -> Views:
        assert self.comparison is not None and self.comparison.result is not None
        return {"save": name, "bytes": file_of(self.comparison.result, name)}

    def _load(self, name: str) -> None:
        preset = self.presets[name]
        self.preset_name, self.edited = name, False
        self.setup, self.question = Setup(preset.arguments), Inputs(Question, USUAL_SIZE | preset.comparison)
        self._build(preset.chosen)

    def _changed(self) -> Views:
        self.edited = True
        return self.rebuild()

    def _build(self, chosen: int) -> None:
        try:
            self.arguments = self.setup.arguments()
            for_model = {"rng" if name == "seed" else name: value for name, value in self.arguments.items()}
            with blamed(self.setup.population):
                make = partial(TestbedModel, **for_model, collect_agents=False)
                self.watch = Watch(make, command("serve", [], self.arguments, self.agents), chosen=chosen)
            self.problem = ""
        except InputError as error:
            self.problem = str(error)

    def _plan(self) -> Comparison | None:
        with suppress(InputError):  # its message is beside the question
            if self.question.check() and not self.problem:
                return Comparison(self.question, self.arguments, self.agents)
        return None

    def _choice(self, owner: str) -> Choice:
        choice = self.setup.owners[owner]
        assert isinstance(choice, Choice)
        return choice

    def _form(self) -> Views:
        planned = self._plan()
        form = self.setup.view() | {
            "presets": list(self.presets),
            "preset": "" if self.edited else self.preset_name,
            "story": "" if self.edited else self.presets[self.preset_name].story,
            "problem": self.problem,
            "question": self.question.controls(),
            "refusal": self.question.errors.get("", ""),
            "planned": list(planned.jobs) if planned else [],
            "command": planned.command if planned else "",
        }
        return {"form": form}

    def _watch(self) -> Views:
        return {"scene": self.watch.scene, "frame": self.watch.frame()}
