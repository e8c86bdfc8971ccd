"""A study as a TOML file, with the files that it names."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from io import BytesIO
from pathlib import Path
from typing import Any

from annotation.design.grid import read_stimuli
from annotation.generation.supplied import Supplied, read_continuations
from annotation.models import Study
from annotation.reports.exports import build_table, export_name
from annotation.spec.study import SpecError, StudySpec, parse_spec
from annotation.spec.toml import as_toml, without_empty
from annotation.stimuli.continuations import store_supplied, supplied_to
from annotation.studies.drafts import create_study, delete_study, require_free_slug
from modeling.corpora import corpus_at
from modeling.training.references import Reference
from workspace.core.errors import InputError
from workspace.files.outputs import check_output, writing
from workspace.files.text import open_bytes, open_text, read_text
from workspace.models import Team
from workspace.storage.folders import open_stored, write_out
from workspace.tables.formats import write_csv

LANGUAGE = re.compile(rb"""^\s*language\s*=\s*["']([\w-]+)""", re.MULTILINE)


def read_spec(path: Path) -> tuple[StudySpec, dict[str, Path]]:
    """A "file" system's `file` is a key of TOML files alone: no stored spec, form or export has the path."""
    try:
        data = tomllib.loads(spec_text(path))
        systems = enumerate(data["systems"] if isinstance(data.get("systems"), list) else [])
        named = {
            n: s.pop("file", None) for n, s in systems if isinstance(s, dict) and s.get("kind") == "file"
        }
        for place, name in named.items():
            if not isinstance(name, str | None):
                raise SpecError(("systems", place, "file"), "must be the name of one file")
        spec = parse_spec(data)
        return spec, {spec.systems[n].name: _beside(path, name) for n, name in named.items() if name}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    except SpecError as error:
        raise InputError(f"{path}: {error}") from error


def spec_text(path: Path) -> str:
    """Return a spec's text. Its language is the hint to its own encoding, so that is looked up first."""
    with open_bytes(path) as stream:
        data = stream.read()
    language = found[1].decode() if (found := LANGUAGE.search(data)) else None
    return read_text(BytesIO(data), str(path), language=language).text


@contextmanager
def study_from_file(team: Team, path: Path) -> Iterator[Study]:
    """Creates the draft. If that fails, or the block does, the study and its new corpora are removed."""
    spec, files = read_spec(path)
    require_free_slug(spec.slug)
    supplied = {system: _supplied(file, spec) for system, file in files.items()}
    data, texts = spec.as_data(), None
    for number, system in enumerate(data.get("systems", []), 1):
        if "model" in system:
            with _placed(f"{path}: systems number {number}, model"):
                system["model"] = Reference.to(system["model"], path.parent).name
    with ExitStack() as undo:
        if spec.stimuli:
            file = open_text(_beside(path, spec.stimuli), spec.encoding, language=spec.language)
            texts = read_stimuli(file, spec.system_columns, spec.empty_texts)
        reading = (spec.text_column, spec.encoding)
        with _placed(f"{path}: corpus"):
            stored = {
                name: corpus_at(team, name, _beside(path, name), undo, *reading, language=spec.language).name
                for name in spec.corpora
            }
        study = create_study(team, parse_spec(_with_corpora(data, stored)), texts)
        undo.callback(delete_study, study)
        for name, own in supplied.items():
            store_supplied(study, name, own)
        yield study
        undo.pop_all()


def _supplied(file: Path, spec: StudySpec) -> Supplied:
    if not file.exists():
        raise InputError(
            f"There is no file {file}. Until you have it, leave the system's key `file` out: "
            "the study is then created as far as its prompts."
        )
    return read_continuations(open_text(file, spec.encoding, language=spec.language))


def _beside(spec_path: Path, name: str) -> Path:
    with suppress(RuntimeError):  # "~" that is not the start of a home folder
        return spec_path.parent / Path(name).expanduser()
    return spec_path.parent / name


@contextmanager
def _placed(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _with_corpora(data: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    for table in (data, *data.get("systems", [])):
        if "corpus" in table:
            table["corpus"] = names[table["corpus"]]
    return data


def spec_as_toml(
    study: Study,
    corpus_files: dict[str, str] | None = None,
    model_folders: dict[str, str] | None = None,
    continuation_files: dict[str, str] | None = None,
) -> bytes:
    """Names corpora as they are stored, unless files are given, and ready-made stimuli by their export."""
    spec = study.spec
    data = without_empty(spec.as_data(), spec)
    # These describe the files first read, not the ones named now, whose text has been vouched for.
    del data["text_column"]
    data["encoding"] = "utf-8"
    if corpus_files:
        _with_corpora(data, corpus_files)
    for system in data.get("systems", []):
        if model_folders and system.get("model") in model_folders:
            system["model"] = model_folders[system["model"]]
        if continuation_files and system["name"] in continuation_files:
            system["file"] = continuation_files[system["name"]]
    if "stimuli" in data:
        data["stimuli"] = export_name(study, "stimuli", ".csv")
    return as_toml(data).encode()


def published_spec(study: Study) -> bytes:
    """Without the codes and links, with which a reader could claim a payment."""
    spec, public = study.spec, copy(study)
    public.spec_data = spec.model_copy(update={"recruiting": spec.recruiting.published()}).as_data()
    return spec_as_toml(public)


def write_study(study: Study, path: Path) -> list[Path]:
    """Writes the spec and, beside it, all that another installation needs to create the study."""
    corpora = {
        corpus: path.with_name(f"{study.slug}-{corpus.name}.jsonl.gz") for corpus in study.corpora.all()
    }
    models = {model: path.with_name(f"{study.slug}-{model}") for model in study.trained_models.all()}
    supplied = supplied_to(study)
    continuations = {  # by number, as a system's name may not suit a file
        system.name: path.with_name(f"{study.slug}-continuations-{number}.jsonl")
        for number, system in enumerate(study.spec.systems, 1)
        if system.name in supplied
    }
    stimuli = [path.with_name(export_name(study, "stimuli", ".csv"))] if study.spec.stimuli else []
    written = [path, *corpora.values(), *models.values(), *continuations.values(), *stimuli]
    for file in written:  # so that a refusal comes before anything is replaced
        check_output(file)
    corpus_files = {corpus.name: file.name for corpus, file in corpora.items()}
    model_folders = {model.name: f"./{folder.name}" for model, folder in models.items()}
    continuation_files = {system: file.name for system, file in continuations.items()}
    for corpus, file in corpora.items():
        with open_stored(str(corpus.file.name)) as stored, writing(file) as output:
            shutil.copyfileobj(stored, output)
    for model, folder in models.items():
        write_out(model.files, folder)
    contents = {file: supplied[system].as_jsonl() for system, file in continuations.items()}
    contents |= {file: write_csv(build_table(study, "stimuli")) for file in stimuli}
    # The spec comes last, so that it never names a file that failed to be written.
    contents[path] = spec_as_toml(study, corpus_files, model_folders, continuation_files)
    for file, content in contents.items():
        with writing(file) as output:
            output.write(content)
    return written
