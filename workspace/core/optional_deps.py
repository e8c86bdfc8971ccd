"""This module names the libraries that a web-only install leaves out, and detects that one is missing."""

from workspace.core.errors import causes

MODEL_LIBRARIES = ("accelerate", "peft", "torch", "transformers")
INSTALL = "To add them, run the `pip install` of evalplatform again without --no-deps."
NEEDED = f"Neural models need torch and transformers, which this install leaves out. {INSTALL}"


def lacks_model_library(error: BaseException | None) -> bool:
    """Return whether the error, or one that it was raised from, is about a missing model library."""
    missing = (cause.name for cause in causes(error) if isinstance(cause, ModuleNotFoundError))
    return any(name in MODEL_LIBRARIES for name in missing)
