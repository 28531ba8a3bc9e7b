import shutil
from unittest.mock import create_autospec

import httpx
import pytest
from huggingface_hub import HfApi, SpaceCard
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import filter_repo_objects
from packaging.requirements import Requirement

from studio.cli import main
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.listening.study import studies_home
from studio.server.space.folder import assemble
from studio.server.space.upload import hardware_named, upload
from studio.server.visitors.access import stored_secret
from studio.systems import load_registry


@pytest.fixture
def folder(tmp_path):
    assert main(["space", str(tmp_path / "space")]) == 0
    return tmp_path / "space"


@pytest.fixture
def hub():
    api = create_autospec(HfApi, instance=True)
    api.repo_exists.return_value = False
    api.space_info.return_value.host = "https://me-demo.example"
    return api


def test_the_folder_suits_zero_gpu(folder, engine):
    card = SpaceCard.load(folder / "README.md").data.to_dict()
    assert (card["sdk"], card["python_version"], card["app_file"]) == ("gradio", "3.12", "app.py")
    assert {line.split()[0] for line in card["preload_from_hub"]} == set(engine.pretrained().values())
    needs = {need.name: need.specifier for need in map(Requirement, (folder / "requirements.txt").read_text().split())}
    assert str(needs["gradio"]) == f"=={card['sdk_version']}"
    assert str(needs["torch"]).startswith("==") and "2.14.0" not in needs["torch"]
    # Gradio's extras, which the platform installs, hold pydantic back.
    assert {name for name, versions in needs.items() if not str(versions).startswith("==")} <= {"pydantic", "spaces"}
    assert not {"librosa", "setuptools"} & needs.keys()


def test_assembling_keeps_the_secret_and_spares_other_folders(folder, tmp_path):
    secret = stored_secret(folder / "storage")
    assemble(folder, {})
    assert stored_secret(folder / "storage") == secret
    with pytest.raises(StudioError, match="holds other files"):
        assemble(tmp_path, {})


def test_secret_and_studies_stay_out_of_the_public_repository(folder, hub):
    study = folder / "storage/studies/ab12"
    study.mkdir(parents=True)
    (study / "study.json").write_text("{}")
    secret = stored_secret(folder / "storage")
    assert upload(folder, "me/demo", hub) == f"https://me-demo.example/?key={secret}"

    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    sent = list(filter_repo_objects(files, ignore_patterns=hub.upload_folder.call_args.kwargs["ignore_patterns"]))
    assert set(files) - set(sent) == {"storage/owner-secret", "storage/studies/ab12/study.json"}
    assert "checkpoints/stable-tts/model.safetensors" in sent
    hub.add_space_secret.assert_called_once_with("me/demo", "TTS_STUDIO_SECRET", secret)
    assert hub.create_bucket.call_args.kwargs["private"] and hub.sync_bucket.call_args.kwargs["ignore_existing"]
    (volume,) = hub.set_space_volumes.call_args.args[1]
    hub.add_space_variable.assert_called_once_with("me/demo", "TTS_STUDIO_HOME", volume.mount_path)


@pytest.mark.slow
def test_a_study_taken_along_opens_from_the_storage(wav, serve, engine, tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).mkdir()
        wav(name=f"{name}/one.wav")
    (tmp_path / "study.yaml").write_text("conditions: [{name: a, folder: a}, {name: b, folder: b}]")
    assert main(["study", "build", str(tmp_path / "study.yaml")]) == 0
    (study,) = studies_home().iterdir()
    assert main(["space", str(tmp_path / "space"), "--study", study.name]) == 0
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "space/storage"))
    server = serve(engine)
    assert httpx.get(f"{server.url}listen/{study.name}/").status_code == 200
    assert httpx.get(f"{server.url}gradio_api/file={studies_home() / study.name}/study.json").status_code == 404


def test_a_public_bucket_or_a_failed_upload_is_a_message(folder, hub):
    hub.bucket_info.return_value.private = False
    with pytest.raises(StudioError, match="Make it private"):
        upload(folder, "me/demo", hub)
    hub.create_repo.side_effect = httpx.ConnectError("no route")
    with pytest.raises(StudioError, match="hf auth login"):
        upload(folder, "me/demo", hub)
    hub.upload_folder.assert_not_called()


def test_a_new_space_is_on_zero_gpu_and_an_old_one_changes_only_as_asked(tmp_path, hub):
    upload(tmp_path, "me/demo", hub)
    assert hub.create_repo.call_args.kwargs.items() >= {"space_hardware": "zero-a10g", "private": None}.items()
    upload(tmp_path, "me/demo", hub, hardware_named("cpu-basic"), private=True)
    assert hub.create_repo.call_args.kwargs.items() >= {"space_hardware": "cpu-basic", "private": True}.items()

    hub.repo_exists.return_value = True
    upload(tmp_path, "me/demo", hub)
    assert not (hub.request_space_hardware.called or hub.update_repo_settings.called or hub.batch_bucket_files.called)
    settings = tmp_path / "storage/settings.yaml"
    settings.write_text("pages: [compare]")
    upload(tmp_path, "me/demo", hub, hardware_named("ZeroGPU"), private=True)
    hub.request_space_hardware.assert_called_once_with("me/demo", "zero-a10g")
    hub.update_repo_settings.assert_called_once_with("me/demo", repo_type="space", private=True)
    hub.batch_bucket_files.assert_called_once_with("me/demo-storage", add=[(settings, "settings.yaml")])


def test_a_refusal_of_the_plan_names_the_plan(tmp_path, hub):
    response = httpx.Response(402, request=httpx.Request("POST", "http://hub.invalid/api/repos/create"))
    hub.create_repo.side_effect = HfHubHTTPError("Payment Required", response=response)
    with pytest.raises(StudioError, match="only with --hardware zerogpu"):
        upload(tmp_path, "me/demo", hub, hardware_named("cpu-basic"))


def test_added_systems_go_along_with_their_files_and_without_their_keys(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("MY_KEY", "a key that stays here")
    lab = tmp_path / "lab"
    lab.mkdir()
    run = shutil.copytree(CHECKPOINTS / "stable-tts", tmp_path / "runs/mine")
    (run / "optimiser.pt").touch()
    (lab / "tone.py").write_text("def speak(text): ...")
    file = lab / "systems.yaml"
    file.write_text("""systems:
      - {name: retrained, checkpoint: ../runs/mine}
      - {name: tone, python: "tone.py:speak"}
      - {name: served, url: "https://speech.invalid/v1", key_from: MY_KEY}
    """)
    weights = load_registry(file)["retrained"].weights()
    space = tmp_path / "space"
    assert main(["space", str(space), "--systems", str(file)]) == 0
    assert "Add MY_KEY to the secrets" in capsys.readouterr().out

    file.write_text("systems: [{name: near, url: 'http://localhost:8880/v1'}]")
    assert main(["space", str(space), "--systems", str(file)]) == 2
    assert "cannot reach near" in capsys.readouterr().err

    shutil.rmtree(lab)
    shutil.rmtree(run)
    assert "--systems=added/systems/systems.yaml" in (space / "app.py").read_text()
    copied = load_registry(space / "added/systems/systems.yaml")
    assert list(copied)[4:] == ["retrained", "tone", "served"] and copied["retrained"].weights() == weights
    assert not list(space.rglob("optimiser.pt")) and "stays here" not in copied.file.read_text()
