"""The studies of D'Mello et al. (2019) on a researcher's own data, and a controlled experiment on feedback."""

from typing import TYPE_CHECKING

from teamlens.course.lazy import lazy_exports

if TYPE_CHECKING:
    from teamlens.studies.assignment import assign, end_experiment
    from teamlens.studies.effects import feedback_effects
    from teamlens.studies.facets import facet_models
    from teamlens.studies.simulation import simulate
    from teamlens.studies.structure import facet_structure
    from teamlens.studies.transitions import sequences

__all__ = ["assign", "end_experiment", "facet_models", "facet_structure", "feedback_effects", "sequences", "simulate"]

_MODULES = ("assignment", "assignment", "facets", "structure", "effects", "transitions", "simulation")
__getattr__, __dir__ = lazy_exports(__name__, **dict(zip(__all__, _MODULES, strict=True)))
