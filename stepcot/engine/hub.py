"""The files of the tools' models."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from stepcot.engine.downloads import watched


def download(model: str, file: str) -> Path:
    """A file that is on disk is used without asking the hub. A failure is an OSError."""
    cached = try_to_load_from_cache(model, file)
    if isinstance(cached, str):
        return Path(cached)
    try:
        with watched(model) as bar:
            return Path(hf_hub_download(model, file, tqdm_class=bar))
    except OSError:
        raise
    except Exception as error:  # A line that is cut midway raises the HTTP client's own.
        raise OSError(str(error)) from error
