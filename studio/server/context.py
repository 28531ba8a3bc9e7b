"""What every page is given: the engine as this caller may use it, their voices and their files."""

import logging
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import gradio as gr
from starlette.requests import HTTPConnection

from studio.audio.files import Recording, write_audio
from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.paths import data_home
from studio.core.progress import OnProgress, ignore
from studio.server.demos.kept import Demos
from studio.server.demos.shelf import Shelf
from studio.server.failures import explained, without_folders
from studio.server.gradio.files import file_url, safe_file_name, set_cache_folder
from studio.server.jobs.host import Host, make_studio
from studio.server.jobs.queues import OnWaiting, unwatched
from studio.server.jobs.table import HostedStudio, StudyStudio
from studio.server.jobs.zerogpu import ZeroGPU, on_zero_gpu
from studio.server.visitors.access import Authenticator, Caller, is_local, owner_secret
from studio.server.visitors.blocklist import Blocklist
from studio.server.visitors.lexicons import LexiconStore
from studio.server.visitors.settings import PAGES, HostSettings, Page, read_settings
from studio.server.visitors.usage import Usage
from studio.server.visitors.visits import Visits
from studio.server.visitors.voices import VoiceStore, voice_bytes
from studio.systems import load_registry
from studio.text import Lexicon

if TYPE_CHECKING:
    from studio.engine.studio import Studio

Content = Take | Recording | Voice | bytes | Path
Who = gr.Request | HTTPConnection | Caller  # a view's server function is given the second
_WAV_HEADER_BYTES = 44


class AppContext:
    """`systems` and `lexicon` are files, for the engine that it makes if it is given none.

    `public` says that the app is known to be reachable from outside. No protection depends on it.
    """

    def __init__(
        self,
        studio: "Studio | None" = None,
        *,
        device: str = "auto",
        systems: Path | None = None,
        lexicon: Path | None = None,
        public: bool = False,
        settings: HostSettings | None = None,
    ) -> None:
        self.home = data_home()
        self.public = public
        self.zero_gpu = on_zero_gpu()
        self.settings = settings or read_settings(self.home)
        self.limits = self.settings.limits
        self.outside_address: str | None = None  # the server sets it, where it knows one
        self.usage = Usage(self.home / "usage")
        self.blocklist = Blocklist(self.home / "blocked.txt")
        self.systems = load_registry(getattr(studio, "systems", systems))
        self.host = self._make_host(studio, device, Lexicon.of(lexicon))
        secret = owner_secret()  # a bad one is refused before any temporary folder is made
        self.visits = Visits(self.limits)
        self.auth = Authenticator(secret, self.visits)
        self.voice_store = VoiceStore(self.home / "voices", self.visits, self.limits, self.systems.voices)
        self._lexicons = LexiconStore(self.home / "lexicon.txt", self.limits)
        shelf = Shelf(self.home / "demos", self.systems.checkpoints)
        self.demos = Demos(shelf, lambda: HostedStudio(self.host, self._owner()))
        set_cache_folder(self.visits.root)

    def _make_host(self, studio: "Studio | None", device: str, lexicon: Lexicon) -> Host:
        gpu = None
        if self.zero_gpu:
            gpu = ZeroGPU(partial(make_studio, systems=self.systems.file, lexicon=lexicon), device)
            device = "cpu"  # only a worker has the card; this process keeps an engine to fall back on

        def engine() -> "Studio":
            return studio or make_studio(device, systems=self.systems, lexicon=lexicon)

        return Host(engine, self.systems, self.settings, self.usage, gpu)

    @property
    def studio(self) -> "Studio | StudyStudio":
        """The engine with no limits and no watermark: for the owner's study stimuli. First use imports torch."""
        if self.host.gpu:
            return StudyStudio(self.host, self._owner())
        return self.host.studio

    def _owner(self) -> Caller:
        """For work that is the owner's, whoever set it off."""
        return Caller(self.visits.get(None), "", owner=True)

    def caller(self, who: Who) -> Caller:
        if isinstance(who, Caller):
            return who
        if isinstance(who, HTTPConnection):
            return self.auth.identify(who)
        assert who.request is not None
        return self.auth.identify(who.request, who.session_hash)

    def visitor(self, who: Who, waiting: OnWaiting = unwatched) -> HostedStudio:
        caller = self.caller(who)
        return HostedStudio(self.host, caller, waiting, partial(self._lexicons.lexicon, caller))

    def address(self, request: gr.Request) -> str:
        """The base of links to send to other people, with no slash at its end."""
        assert request.request is not None
        address = request.headers.get("origin") or str(request.request.base_url)
        if is_local(address) and self.outside_address:
            address = self.outside_address
        return address.rstrip("/")

    def explain(self, who: Who, error: Exception) -> str:
        """What to tell this caller. Anything but a StudioError is a fault of the studio's, and goes to the log."""
        if isinstance(error, StudioError):
            return str(error) if self.is_owner(who) else without_folders(str(error))
        logging.getLogger(__name__).error("A job failed", exc_info=error)
        return "Something went wrong inside the studio. Try again; the server's log has the details."

    def is_owner(self, who: Who) -> bool:
        return self.caller(who).owner

    def require_owner(self, who: Who) -> None:
        if not self.is_owner(who):
            raise StudioError("Only the owner can do this. Open the link that `serve` printed, or enter the secret.")

    def pages(self, who: Who) -> tuple[Page, ...]:
        """Those that this caller can open."""
        return PAGES if self.is_owner(who) else self.settings.pages

    def require_page(self, who: Who, page: Page) -> None:
        self.host.require_page(self.caller(who), page)

    def sign_in(self, who: Who, secret: str) -> None:
        """Makes this browser the owner's until its visit ends."""
        caller = self.caller(who)
        self.host.count_job(caller)
        if not self.auth.is_secret((secret or "").strip()):
            raise StudioError("That is not the owner's secret. It ends the link that `serve` printed, after key=.")
        if not caller.visit.has_cookie:
            raise StudioError("This browser keeps no cookies here. Open the studio in a tab of its own.")
        caller.visit.signed_in = True
        self.promote(caller)

    def promote(self, caller: Caller) -> None:
        """Keeps for good what somebody made before they proved to be the owner."""
        owner = Caller(caller.visit, caller.address, owner=True)
        self.voice_store.adopt(owner)
        self._lexicons.adopt(owner)

    def lexicon(self, who: Who) -> str:
        """This caller's pronunciation list, as they typed it. All their speech follows it."""
        return self._lexicons.typed(self.caller(who))

    def keep_lexicon(self, who: Who, typed: str) -> None:
        self._lexicons.keep(self.caller(who), typed)

    def voices(self, who: Who) -> dict[str, str | Voice]:
        """The built-in voices and this caller's own, by name."""
        return {**{name: name for name in self.systems.voices}, **self.voice_store.voices(self.caller(who))}

    def shown_voices(self, who: Who) -> list[str]:
        """The names of the owner's voices that this visitor may speak in. One of their own hides its namesake."""
        own = self.voices(who)
        return [name for name in self.voice_store.shown() if name not in own]

    def voice_names(self, who: Who) -> list[str]:
        """All that `voice` finds for this caller."""
        return [*self.voices(who), *self.shown_voices(who)]

    def show_voice(self, who: Who, name: str, shown: bool) -> None:
        """Lets visitors speak in one of the owner's voices, or takes it back."""
        self.require_owner(who)
        self.voice_store.show(self.caller(who), name, shown)

    def voice(
        self,
        who: Who,
        name: str | None,
        progress: OnProgress = ignore,
        waiting: OnWaiting = unwatched,
        model: str | None = None,
    ) -> str | Voice | None:
        """A voice that is ready to speak: one made for other weights is first fitted again, and kept so.

        An outside `model` that lists no voices may be asked for any.
        """
        if not name:
            return None
        if name in self.systems.voices:
            return name
        voices = self.voices(who)
        if name in voices:
            fitted = partial(self.visitor(who, waiting).fitted, progress=progress)
            return self.voice_store.refit(self.caller(who), name, fitted)
        if name in self.shown_voices(who):  # fitting it is the owner's job, under the owner's limits
            owner = self._owner()
            return self.voice_store.lend(owner, name, partial(HostedStudio(self.host, owner).fitted, progress=progress))
        system = self.systems.named(model) if model else None
        try:
            return self.systems.voice_named(name, system)
        except StudioError:
            choices = ", ".join(self.voice_names(who))
            raise StudioError(f"There is no voice called {name!r}. Pick one of {choices}.") from None

    def require_room_for_voice(self, who: Who) -> None:
        """Call before cloning, so that a voice too many is refused before the work."""
        self.voice_store.require_room(self.caller(who))

    def keep_voice(self, who: Who, voice: Voice, progress: OnProgress = ignore, waiting: OnWaiting = unwatched) -> str:
        """Returns the name that `voices` gives it, which is numbered if its own was taken."""
        caller = self.caller(who)
        self.require_page(caller, "clone")
        if not caller.owner:
            self.limits.check_voice(voice)
        with explained():
            name = self.voice_store.keep(caller, voice)
        self.voice(caller, name, progress, waiting)  # fits it now, if it was made for other weights
        return name

    def forget_voice(self, who: Who, name: str) -> None:
        self.voice_store.forget(self.caller(who), name)

    def publish(self, who: Who, content: Content, name: str) -> Path:
        """Writes a file that only this caller can fetch, for a component's value or for `url`."""
        caller = self.caller(who)
        size, write = _writer(content)
        with explained(), self.visits.new_folder(caller.visit, size, owner=caller.owner) as folder:
            path = folder / safe_file_name(name)
            write(path)
        return path

    @staticmethod
    def url(path: Path) -> str:
        """A published file's address, relative to the page so that it holds behind any proxy."""
        return file_url(path)


def _writer(content: Content) -> tuple[int, Callable[[Path], object]]:
    """About how many bytes the content takes, and how to write it."""
    if isinstance(content, bytes):
        return len(content), lambda path: path.write_bytes(content)
    if isinstance(content, Path):
        return content.stat().st_size, lambda path: shutil.copyfile(content, path)
    if isinstance(content, Take):
        audio_bytes = content.channels.samples.nbytes if content.channels else 2 * len(content.audio)
        return _WAV_HEADER_BYTES + audio_bytes, content.save
    if isinstance(content, Recording):
        size = _WAV_HEADER_BYTES + 2 * len(content.audio)
        return size, lambda path: write_audio(path, content.audio, content.sample_rate)
    return voice_bytes(content), content.save
