"""Browse with a sentence model."""

import shutil

import pytest
from support import evo, probed, run, write

from evo.search.sentence_model import SentenceModel
from evo.workspace.workspace import Workspace

MODEL = "Xenova/all-MiniLM-L6-v2"
SCRIPT = """
CREATE TABLE physicians (id INTEGER PRIMARY KEY, surname TEXT);
CREATE TABLE vessels (id INTEGER PRIMARY KEY, tonnage INTEGER);
CREATE TABLE invoices (id INTEGER PRIMARY KEY, total INTEGER);
"""


def with_model(folder, model):
    write(folder, "evo.yaml", f"{(folder / 'evo.yaml').read_text()}embeddings: {model}\n")
    return folder


def tables(folder, question):
    return [table["table"] for table in evo(folder, "browse", question)["tables"]]


def test_a_folder_with_no_model_is_an_error_that_names_the_files(tmp_path):
    done = run(with_model(probed(tmp_path, SCRIPT), "./nowhere"), "browse", "doctors")
    assert done.code == 2 and "evo.yaml" in done.err and "onnx/model.onnx" in done.err


def test_a_probe_with_a_missing_model_warns_of_it_and_goes_on(tmp_path):
    reply = evo(with_model(probed(tmp_path, SCRIPT), "./nowhere"), "probe")
    assert reply["probed"] == 3 and ["onnx/model.onnx" in warning for warning in reply["warnings"]] == [True]


@pytest.mark.services
def test_a_word_finds_a_table_that_is_called_otherwise(tmp_path):
    folder = probed(tmp_path, SCRIPT)
    assert "vessels" not in tables(folder, "List our sailboats")
    assert "evo init --trust" in run(with_model(folder, MODEL), "browse", "sailboats").err
    evo(folder, "init", "--trust")
    evo(folder, "probe")
    assert list(folder.glob(".evo/vectors/*.npz"))
    assert tables(folder, "List our sailboats")[0] == "vessels"


@pytest.mark.services
def test_a_model_in_a_folder_computes_only_new_names(tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    folder = probed(tmp_path, SCRIPT)
    (folder / "model/onnx").mkdir(parents=True)
    for file in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(MODEL, file), folder / "model" / file)
    first = SentenceModel(Workspace(folder), "model").kept_vectors(["a long name of a ship", "boat"])
    model, computed = SentenceModel(Workspace(folder), "model"), []
    compute = model.vectors
    monkeypatch.setattr(model, "vectors", lambda texts: computed.extend(texts) or compute(texts))
    second = model.kept_vectors(["boat", "ship", "tax"])
    assert computed == ["ship", "tax"] and (second[0] == first[1]).all()
    assert second[0] @ second[1] > second[0] @ second[2]
