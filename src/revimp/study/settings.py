"""The whole of `config/config.yaml`."""

from pydantic import Field

from revimp.sections import Names, Section


class Download(Section):
    """Fetching a URL."""

    timeout: float = Field(30, gt=0, description="Seconds to wait for the server.")
    retries: int = Field(2, ge=0, le=10, description="Further tries after a failure.")


class Drift(Section):
    """What counts as drift."""

    relative: float = Field(1e-9, ge=0, description="Two values are the same within this share of the baseline's…")
    absolute: float = Field(1e-12, ge=0, description="…plus this amount.")
    false_alarms: float = Field(
        0.001, gt=0, lt=1, description="The chance, at most, that a run in which only the seeds changed raises drift."
    )


class Settings(Section):
    """`config/config.yaml`. `--config KEY=VALUE` overrides a key for one run."""

    studies: Names | None = Field(None, description="The studies to run; by default all that are not `on_request`.")
    jobs_per_study: int = Field(2, ge=1, le=1000, description="How many jobs share a study's seeds.")
    download: Download = Field(Download.model_construct(), description="Fetching a URL.")
    drift: Drift = Field(Drift.model_construct(), description="What counts as drift.")
