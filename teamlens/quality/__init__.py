"""Project quality from dialogue and activity logs. Each part loads on first use, so that a course pays for none."""

from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.lazy import lazy_exports

if TYPE_CHECKING:
    from teamlens.analysis.outlook import Outlook
    from teamlens.quality.comparison import compare
    from teamlens.quality.curves import describe
    from teamlens.quality.model import QualityModel
    from teamlens.quality.training import feature_table, train

__all__ = ["QualityModel", "compare", "describe", "feature_table", "load_outlook", "train"]

__getattr__, __dir__ = lazy_exports(
    __name__, QualityModel="model", compare="comparison", describe="curves", feature_table="training", train="training"
)


def load_outlook(path: Path | None = None, classifier: str | None = None) -> "Outlook":
    """Load the model that `teamlens quality train` wrote to `path`, or else the classifier's general one."""
    if path is None:
        from teamlens.analysis.outlook import GeneralOutlook

        return GeneralOutlook.load(classifier)
    from teamlens.quality.outlook import OwnOutlook

    return OwnOutlook.load(path)
