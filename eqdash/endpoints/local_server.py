"""The child process of a local model: download it, reporting progress, then become `transformers serve`."""

import os
import runpy
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any


def _end_with_parent(pipe: int) -> None:
    """Write empty lines until the parent's end of the pipe closes. A full pipe only makes this wait for that.

    Reading standard input in a thread would tell as well, and on Windows that hangs imports.
    """
    with suppress(OSError):
        while os.write(pipe, b"\n"):
            time.sleep(0.5)
    os._exit(0)


def _download(model: str) -> None:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.pop("name", None)
            super().__init__(*args, **kwargs | {"disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            # The total grows as files are found, and means little until the weights are in it.
            if self.unit == "B" and (self.total or 0) > 10_000_000:
                os.write(1, f"downloading {int(min(self.n, self.total))} {int(self.total)}\n".encode())

    patterns = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]
    try:
        hf_hub_download(model, "config.json")
        # This is only for the progress bar. Some mirrors can't list files, and transformers then gets each by name.
        with suppress(LocalEntryNotFoundError):
            snapshot_download(model, allow_patterns=patterns, tqdm_class=Progress)
    except Exception as error:
        sys.exit(f"\nit could not be downloaded from Hugging Face, so check its name ({type(error).__name__})")


def main(model: str, port: str) -> None:
    threading.Thread(target=_end_with_parent, args=(os.dup(1),), daemon=True).start()
    if not Path(model).is_dir():
        _download(model)
    os.write(1, b"loading\n")
    # Nobody reads the pipe from here on, and a full one would block the server.
    os.dup2(2, 1)
    sys.argv = ["transformers", "serve", "--host", "127.0.0.1", "--port", port, "--log-level", "error"]
    sys.argv += [*_precision(), "--", model]
    runpy.run_module("transformers.cli.transformers", run_name="__main__")


def _precision() -> list[str]:
    import torch

    # Most CPUs emulate the 16-bit floats that models are saved in, several times slower.
    return [] if torch.accelerator.is_available() else ["--dtype", "float32"]


if __name__ == "__main__":
    main(*sys.argv[1:])
