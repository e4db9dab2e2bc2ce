"""Uploading a staged Space. A git push would refuse its weights."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware, get_token

from stepcot.core.errors import StepcotError

_HARDWARE = {"zerogpu": SpaceHardware.ZERO_A10G, "cpu": SpaceHardware.CPU_BASIC}


def check_target(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
        raise StepcotError(f"A Space is named as OWNER/NAME, and not as {name[:100]!r}.")
    if not get_token():
        raise StepcotError(
            "To push, log in with `hf auth login`, or set HF_TOKEN to a write token."
        )


def push(folder: Path, files: Sequence[str], name: str, hardware: str) -> str:
    """Create the Space if need be, upload these files and no others, and return its address."""
    api = HfApi()
    try:
        url = api.create_repo(
            name,
            repo_type="space",
            space_sdk="gradio",
            space_hardware=_HARDWARE[hardware],
            exist_ok=True,
        )
        api.upload_folder(
            repo_id=name,
            repo_type="space",
            folder_path=folder,
            allow_patterns=[glob.escape(file) for file in files],
            delete_patterns="stepcot/*",  # What an older version left there.
            commit_message="Deploy stepcot",
        )
    except Exception as error:  # The hub client's errors share no base class.
        reason = " ".join(str(getattr(error, "server_message", None) or error).split())
        raise StepcotError(
            f"The Space is staged in {folder}, but {name} was not uploaded: {reason[:400]}"
        ) from error
    return str(url)
