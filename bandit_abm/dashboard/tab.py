"""One browser tab: its state, and what it can ask for. Each action returns the views that it changed."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bandit_abm.dashboard.commands import command
from bandit_abm.dashboard.compare.comparison import Comparison
from bandit_abm.dashboard.compare.question import Question, as_read
from bandit_abm.dashboard.compare.results import Results
from bandit_abm.dashboard.controls.choice import Choice
from bandit_abm.dashboard.controls.inputs import Inputs, blamed
from bandit_abm.dashboard.controls.setup import Setup
from bandit_abm.dashboard.presets import FIRST, PRESETS, Preset
from bandit_abm.dashboard.watch.view import Watch
from bandit_abm.errors import InputError
from bandit_abm.model import TestbedModel

Views = dict[str, Any]
USUAL_SIZE = {"runs": Question.runs, "steps": Question.steps}
OWN = "Your own"


@dataclass
class Start:
    """What the server was started with."""

    arguments: dict[str, Any] = field(default_factory=dict)
    agents: list[str] = field(default_factory=list)
    name: str = "From the command line"  # among the presets


class Tab:
    ACTIONS = (
        "show", "preset", "edit", "pick", "add_group", "remove_group", "fill_network", "upload",
        "advance", "reset", "choose", "rebuild", "ask", "compare", "poll", "cancel", "pin", "unpin", "replay",
        "download",
    )  # fmt: skip

    watch: Watch

    def __init__(self, start: Start) -> None:
        self.agents, self.presets = start.agents, PRESETS
        if start.arguments:
            # A seed alone varies the first preset.
            base = PRESETS[FIRST].arguments if start.arguments.keys() <= {"seed", "run"} else {}
            self.presets = {start.name: Preset("", base | start.arguments)} | PRESETS
        self.results = Results()
        self.uploading: dict[str, tuple[Setup, Choice]] = {}
        self.own: dict[str, tuple[str, Setup]] = {}  # every set-up that was edited, with the preset that it came from
        self.questions = {name: Inputs(Question, USUAL_SIZE | each.comparison) for name, each in self.presets.items()}
        self._load(FIRST)  # so there is a model, even if a file on the command line has since gone
        if start.arguments:
            self._load(start.name)

    def show(self) -> Views:
        speed = self.presets[self.preset_name].speed
        return self._form() | self._watch() | self.results.view() | {"speed": speed}

    # The set-up

    def preset(self, name: str) -> Views:
        self._load(name)
        return self.show()

    def edit(self, owner: str, name: str, text: str) -> Views:
        if inputs := self.setup.owners.get(owner):  # its group may have just been removed
            inputs.edit(name, text)
        return self._changed()

    def pick(self, owner: str, name: str) -> Views:
        self._choice(owner).pick(name)
        return self._changed()

    def add_group(self) -> Views:
        self.setup.add_group()
        return self._changed()

    def remove_group(self, number: int) -> Views:
        self.setup.remove_group(number)
        return self._changed()

    def fill_network(self) -> Views:
        self.setup.fill_network()
        return self._changed()

    def upload(self, owner: str, name: str, size: int, offset: int, chunk: bytes = b"") -> Views:
        """It goes to the set-up in which it began."""
        if offset == 0:
            self.uploading[owner] = self.setup, self._choice(owner)
        setup, choice = self.uploading[owner]
        try:
            with blamed(choice):
                is_whole = choice.receive(name, size, offset, chunk)
        except InputError:
            return self._form()
        if not is_whole:
            return {}
        del self.uploading[owner]
        dropped = ", ".join(choice.drop_absent())
        if setup is self.setup:
            lacks = {"notice": f"These are blank again, since {name} lacks what they named: {dropped}."}
            return self._changed() | (lacks if dropped else {})
        fate = f"It is in the preset “{own}”." if (own := self._name_of(setup)) else "Choose it again to use it here."
        return {"notice": f"{name} went to the set-up that you left while it was being sent. {fate}"}

    # Watch

    def advance(self, steps: int, slowly: bool = False) -> Views:
        self.watch.live.advance(steps, slowly)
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
        self.question.edit(name, as_read(text) if name == "others" else text)
        return self._form()

    def compare(self) -> Views:
        if planned := self._plan():
            self.results.start(planned)
        return self._form() | self.poll()

    def poll(self) -> Views:
        return self.results.poll()

    def cancel(self) -> Views:
        self.results.cancel()
        return self.results.view()

    def pin(self) -> Views:
        self.results.pin(self.results.latest)
        return self.results.view()

    def unpin(self) -> Views:
        self.results.pin(None)
        return self.results.view()

    def replay(self, label: str, which: str, pinned: bool = False) -> Views:
        try:
            self.watch = self.results.shown(pinned).replay(label, which)
        except InputError as error:
            return {"refusal": str(error)}
        return self._watch() | {"view": "watch"}

    def download(self, name: str, pinned: bool = False) -> Views:
        return self.results.download(name, pinned)

    def _load(self, name: str) -> None:
        self.preset_name, self.setup = self.own.get(name) or (name, Setup(self.presets[name].arguments))
        self.question = self.questions[self.preset_name]
        self._build(self.presets[self.preset_name].chosen)

    def _changed(self) -> Views:
        if not self._name_of(self.setup):
            self.own[f"{OWN} {len(self.own) + 1}" if self.own else OWN] = self.preset_name, self.setup
        return self.rebuild()

    def _name_of(self, setup: Setup) -> str:
        """Or "", if it has not been edited."""
        return next((name for name, (_, own) in self.own.items() if own is setup), "")

    def _build(self, chosen: int) -> None:
        try:
            self.arguments = self.setup.arguments()
            for_model = {"rng" if name == "seed" else name: value for name, value in self.arguments.items()}
            stop_at = for_model.pop("stop_at")
            with blamed(self.setup.population):
                make = partial(TestbedModel, **for_model, collect_agents=False)
                repeat = command("serve", [], self.arguments, self.agents)
                self.watch = Watch(
                    make, repeat, chosen=chosen, stop_at=stop_at, alone=self.presets[self.preset_name].alone
                )
            self.problem = ""
        except InputError as error:
            self.problem = str(error)

    def _plan(self) -> Comparison | None:
        with suppress(InputError):  # its message is beside the question
            if self.question.check() and not self.problem:
                return Comparison(self.question, self.arguments, self.agents, self.setup.digests)
        return None

    def _choice(self, owner: str) -> Choice:
        choice = self.setup.owners[owner]
        assert isinstance(choice, Choice)
        return choice

    def _form(self) -> Views:
        planned, preset, own = self._plan(), self.presets[self.preset_name], self._name_of(self.setup)
        # After an edit, what the story claims may no longer be so.
        story = f"Edited from “{self.preset_name}”." if own and preset.story else preset.story
        question = self.question.controls()
        question["rank_by"]["options"] = [
            "",
            *(planned.metrics if planned else filter(None, [question["rank_by"]["text"]])),
        ]
        form = self.setup.view() | {
            "presets": [*self.own, *self.presets],
            "preset": own or self.preset_name,
            "story": f"{story} {preset.hint}".strip(),
            "problem": self.problem,
            "question": question,
            "refusal": self.question.errors.get("", ""),
            "planned": list(planned.jobs) if planned else [],
            "command": planned.command if planned else "",
            "key": planned.key if planned else "",
        }
        return {"form": form}

    def _watch(self) -> Views:
        return {"scene": self.watch.scene, "frame": self.watch.frame()}
