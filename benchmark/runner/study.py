"""What to run, and where: the one description behind flags, config files and the Python API."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from benchmark.errors import BenchmarkError
from benchmark.parameters import Parameters
from benchmark.protocol.problem import SHARES, SplitKind

OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class Study(Parameters):
    """Methods, datasets and backbones are names. From Python they may be classes or objects too."""

    methods: Annotated[list[Any], OneOrMore] = Field(default=["flashgan", "imgagn"], min_length=1)
    datasets: Annotated[list[Any], OneOrMore] = Field(default=["demo"], min_length=1)
    seeds: int = Field(default=10, ge=1, le=10_000)
    backbone: Annotated[list[Any], OneOrMore] = []
    ratio: Annotated[list[float], OneOrMore] = []
    split: SplitKind | None = None
    shares: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = SHARES
    imbalance: str | None = None
    set: dict[str, Any] = {}
    tune: int = Field(default=0, ge=0, le=10_000)
    tune_shared: bool = False

    jobs: int | None = Field(default=None, ge=1, le=1024)
    threads: int = Field(default=1, ge=1, le=1024)
    device: str = "cpu"
    scheduler: str | None = None
    time_limit: float | None = Field(default=None, gt=0, le=1e7)
    plugins: Annotated[list[Path], OneOrMore] = []
    out: Path = Path("results")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if abs(sum(self.shares) - 1) > 1e-6:
            raise ValueError("the shares of training, validation and test must add up to 1")
        if self.tune_shared and not self.tune:
            raise ValueError("a shared search needs a budget, such as --tune 20")
        return self

    @classmethod
    def resolve(cls, options: Mapping[str, Any], config: Path | None = None) -> Self:
        """The study in `config`, with the `options` that are not None laid over it."""
        stored = _read_config(config) if config else {}
        given = {name: value for name, value in options.items() if value is not None}
        settings = {**_flatten(stored.get("set", {})), **_flatten(given.get("set", {}))}
        return cls.parse({**stored, **given, "set": settings}, str(config or "the study"))


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BenchmarkError(f"Cannot read the config {path}: {error}") from None
    # Written into an output folder's config for the reader, and not a setting.
    config.pop("versions", None)
    return config


def _flatten(settings: object) -> dict[str, Any]:
    """TOML reads `flashgan.subgraphs = 20` as a table within a table."""
    if not isinstance(settings, Mapping):
        raise BenchmarkError(f"`set` must be a table of names and values, not {settings!r}.")
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        inner = value if isinstance(value, Mapping) else None
        flat |= {name: value} if inner is None else {f"{name}.{k}": v for k, v in inner.items()}
    return flat
