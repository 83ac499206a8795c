"""The studies of D'Mello et al. (2019) on a researcher's own data, and a controlled experiment on feedback."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamlens.studies.assignment import assign, end_experiment
    from teamlens.studies.effects import feedback_effects
    from teamlens.studies.facets import facet_models
    from teamlens.studies.simulation import simulate
    from teamlens.studies.structure import facet_structure
    from teamlens.studies.transitions import sequences

__all__ = ["assign", "end_experiment", "facet_models", "facet_structure", "feedback_effects", "sequences", "simulate"]

_HOMES = ("assignment", "assignment", "facets", "structure", "effects", "transitions", "simulation")
_MODULES = dict(zip(__all__, _HOMES, strict=True))


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
