"""From what a user names or passes to the plugin class that it stands for."""

from typing import Any, Generic, NamedTuple, TypeVar

from benchmark.errors import BenchmarkError
from benchmark.graph.labelled import LabelledGraph
from benchmark.nn.backbones.base import Backbone
from benchmark.nn.backbones.external import as_backbone
from benchmark.plugins.dataset import Dataset
from benchmark.plugins.method import Method
from benchmark.plugins.registry import Catalogue, Registry

Plugin = TypeVar("Plugin", Method, Dataset)


class Choice(NamedTuple, Generic[Plugin]):
    """A plugin class, and the parameters that came with it."""

    kind: type[Plugin]
    values: dict[str, Any]


def choose_method(given: object, registry: Registry) -> Choice[Method]:
    return _choose(given, registry.methods)


def choose_dataset(given: object, registry: Registry) -> Choice[Dataset]:
    if isinstance(given, LabelledGraph):
        return Choice(as_dataset(given, f"graph-{given.digest()[:8]}"), {})
    return _choose(given, registry.datasets)


def choose_backbone(given: Any, registry: Registry) -> type[Backbone]:
    if isinstance(given, str):
        return registry.backbones[given]
    return given if isinstance(given, type) and issubclass(given, Backbone) else as_backbone(given)


def as_dataset(data: LabelledGraph, title: str) -> type[Dataset]:
    class Loaded(Dataset):
        name = title

        def load(self) -> LabelledGraph:
            return data

    return Loaded


def _choose(given: object, catalogue: Catalogue[Plugin]) -> Choice[Plugin]:
    base = catalogue.base
    if isinstance(given, str):
        given = catalogue[given]
    kind = given if isinstance(given, type) else type(given)
    if not issubclass(kind, base):
        raise BenchmarkError(f"{kind.__name__} is not a {catalogue.kind}.")
    if "name" not in vars(kind):
        raise BenchmarkError(f'{kind.__name__} needs a name of its own, as in name = "mine".')
    if catalogue.get(kind.name, kind) is not kind:
        raise BenchmarkError(f"There already is a {catalogue.kind} named {kind.name!r}.")
    if kind.__abstractmethods__:
        raise BenchmarkError(f"{kind.name} does not define `{min(kind.__abstractmethods__)}`.")
    values = given.model_dump(exclude_unset=True) if isinstance(given, base) else {}
    return Choice(kind, values)
