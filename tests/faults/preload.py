"""What the server of forked processes loads, once for all of them."""

from importlib import import_module

import pandas as pd

import teamlens
from teamlens.delivery import ROUTES
from tests.support.courses import talk

for name in (
    "tests.faults.processes",
    "tests.faults.troubles",
    "teamlens.agent.client",
    "teamlens.agent.run",
    "teamlens.pipeline.scoring",
    "teamlens.pipeline.run",
    "teamlens.reports.writer",
    "teamlens.tui.screens.send",
    "httpcore",
    "textblob.en",
    "openai.resources",
    "keyring",
    "langchain_openai",
    "openpyxl",
    *(route.partition(":")[0] for route in ROUTES.values()),
):
    import_module(name)

teamlens.score(pd.DataFrame(talk(), columns=["speaker", "text"]))
