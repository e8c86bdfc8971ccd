"""The libraries that a web-only install leaves out."""

MODEL_LIBRARIES = ("accelerate", "peft", "torch", "transformers")
INSTALL = "To add them, run the `pip install` of evalplatform again without --no-deps."
NEEDED = f"Neural models need torch and transformers, which this install leaves out. {INSTALL}"


def lacks_model_library(error: BaseException | None) -> bool:
    """Also if the error was reworded on its way up."""
    if isinstance(error, ModuleNotFoundError) and error.name in MODEL_LIBRARIES:
        return True
    return error is not None and lacks_model_library(error.__cause__)
