"""How a test watches the fake engine's steps of work, and holds or fails one.

held = engine.hold("speak", after=1, model="pl-tts")  # its second sentence, and all later ones
...
held.wait_until_reached()
held.release()
engine.fail("edit", StudioError("That cannot be edited."))
"""

import threading
from dataclasses import dataclass, field, replace

_PATIENCE = 120  # seconds, after which a wait fails its test
_POLL_SECONDS = 0.02


@dataclass
class Hold:
    """Keeps work waiting at a step. It reports progress meanwhile, so that it can still be stopped."""

    step: str
    details: dict
    after: int  # how many such steps pass first
    _reached: threading.Event = field(default_factory=threading.Event)
    _released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self._released.set()

    def wait_until_reached(self):
        """Returns when work that is waiting here has next reported progress and not been stopped."""
        self._reached.clear()
        assert self._reached.wait(_PATIENCE), f"No work is waiting at {self.step}."

    def keep_waiting(self, report):
        self.after -= 1
        if self.after >= 0:
            return
        for _ in range(round(_PATIENCE / _POLL_SECONDS)):
            if self._released.wait(_POLL_SECONDS):
                return
            report()
            self._reached.set()
        raise AssertionError(f"The hold on {self.step} was never released.")


class StepControl:
    def __init__(self):
        self._holds = []
        self.reset()

    def reset(self):
        """Lets all work go on, and forgets the holds, the failures and the steps."""
        for hold in self._holds:
            hold.release()
        self._holds = []
        self._failures = []
        self._steps = []

    def hold(self, step, after=0, **details):
        hold = Hold(step, details, after)
        self._holds.append(hold)
        return hold

    def fail(self, step, error, **details):
        self._failures.append((step, details, error))

    def steps(self, step):
        """The details of each such step that has begun, in order."""
        return [details for name, details in self._steps if name == step]

    def _step(self, step, progress, state, **details):
        progress(state)
        self._steps.append((step, details))
        for hold in self._holds:
            if hold.step == step and hold.details.items() <= details.items():
                hold.keep_waiting(lambda: progress(replace(state, losses={})))
        for failing, wanted, error in self._failures:
            if failing == step and wanted.items() <= details.items():
                raise error
