"""Fetch the server and the model into a cache folder, once."""

import shutil
import sys
from pathlib import Path

from real_model.failure import CheckError, run_step

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def ensure_server(cache: Path) -> Path:
    if on_path := shutil.which("llama-server"):
        return Path(on_path)
    prefix = cache / "llama"
    program = prefix / "bin" / "llama-server"
    if program.exists():
        return program
    if not shutil.which("micromamba"):
        raise CheckError("llama-server is not on PATH. Install llama.cpp, or micromamba to get it.")
    create = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]
    run_step("installing llama.cpp", *create, "--prefix", prefix, "llama.cpp=*=cpu*")
    return program


def ensure_model(cache: Path) -> Path:
    model = cache / f"{MODEL.partition('/')[2]}.gguf"
    if model.exists():
        return model
    # The converter's packages get their own environment: nothing else needs them.
    venv = cache / "converter"
    python = venv / "bin" / "python"
    run_step("creating the converter's environment", sys.executable, "-m", "venv", venv)
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    run_step("installing the converter", python, *pip, "gguf", "huggingface_hub")
    partial = model.with_suffix(".partial")
    converter = Path(__file__).with_name("convert.py")
    run_step(f"downloading and converting {MODEL}", python, converter, MODEL, cache / "hub", partial)
    partial.replace(model)
    return model
