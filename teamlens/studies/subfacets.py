"""The test of fit: confirmatory factor analysis of the indicators against the six sub-facets, by semopy."""

import logging
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from teamlens.studies.factors import FACET_OF


def confirm(rates: pd.DataFrame, subfacets: Mapping[str, str]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Fit correlated sub-facets, and as rivals the three facets and one factor; return their fit and the loadings.

    `subfacets` gives each indicator's. A sub-facet needs two indicators, and the test needs two such sub-facets.
    """
    sizes = Counter(subfacets.get(name, "") for name in rates.columns)
    theory = {name: subfacets[name] for name in rates.columns if subfacets.get(name) and sizes[subfacets[name]] > 1}
    if len(set(theory.values())) < 2:
        return [], []
    data = (rates[list(theory)] - rates[list(theory)].mean()) / rates[list(theory)].std()
    rivals = {"facets": [FACET_OF[key] for key in theory.values()], "one factor": ["general"] * len(theory)}
    models = {"sub-facets": list(theory.values()), **rivals}
    fitted = {name: _fit(data, factors) for name, factors in models.items()}
    fits = [{"model": m, "factors": len(set(models[m])), "indicators": len(theory), **fitted[m][0]} for m in models]
    loadings = zip(theory.items(), fitted["sub-facets"][1], strict=True)
    return fits, [{"indicator": name, "subfacet": subfacet, "loading": value} for (name, subfacet), value in loadings]


def _fit(data: pd.DataFrame, factors: list[str]) -> tuple[dict[str, Any], list[float]]:
    """Fit by maximum likelihood. A factor takes its scale from the indicator that correlates most with its others."""
    import semopy

    # A researcher's names could be read as model syntax.
    data = data.set_axis([f"x{n}" for n in range(len(factors))], axis="columns")
    syntax = []
    for factor in dict.fromkeys(factors):
        cohesion = data.loc[:, np.array(factors) == factor].corr().abs().sum()
        strongest = cohesion.sort_values(ascending=False, kind="stable").index
        syntax.append(f"{factor} =~ {' + '.join(strongest)}")
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # What they warn of is reported as the status.
            model = semopy.Model("\n".join(syntax))
            found = model.fit(data)
            figures, table = semopy.calc_stats(model).iloc[0], model.inspect(std_est=True)
    finally:
        logging.disable(logging.NOTSET)
    loadings = table[table["op"] == "~"].set_index("lval").loc[data.columns, "Est. Std"]
    proper = np.linalg.eigvalsh(model.mx_psi).min() > -1e-6 and np.diag(model.mx_theta).min() > 1e-6
    fit = {"chi2": figures["chi2"], "df": int(figures["DoF"]), "p": figures["chi2 p-value"]}
    fit |= {"cfi": np.clip(figures["CFI"], 0, 1), "tli": figures["TLI"], "rmsea": figures["RMSEA"]}
    status = "did not converge" if not found.success else "ok" if proper else "improper"
    return fit | {"status": status}, loadings.astype(float).tolist()
