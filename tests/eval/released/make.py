"""Save a quality model, an own-codes model and a comparison as release 0.1.0 did. Run it here with that release."""

import shutil
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd

from teamlens import quality
from teamlens.eval.compare import compare
from teamlens.quality.simulation import simulate
from teamlens.training.own_codes import train_codes

here, work = Path(__file__).parent, Path(mkdtemp())
folder = simulate(work / "class", teams=8)
for name, options in (("all", {}), ("paper", {"features": "paper", "inputs": "log"})):
    model = quality.train(folder, "mark", **options)
    model.save(here / f"{name}.npz")
    model.predict(folder)[["team", "prediction", "low", "high"]].to_csv(here / f"{name}.csv", index=False)

talk = pd.read_csv(folder / "utterances.csv").groupby("team").head(12)
talk["asks"] = talk["text"].str.endswith("?").astype(int)
(work / "course").mkdir()
talk.assign(sentiment=talk["asks"]).to_csv(work / "course" / "talk.csv", index=False)
train_codes(work / "course" / "talk.csv", here / "own-model", codes=["asks"])
compare(work / "course", sample=16, windows=0, out=work / "saved")
(here / "comparison").mkdir(exist_ok=True)
for name in ("manifest.json", "lines.csv", "windows.csv", "ratings.csv", "agreement.csv"):
    shutil.copyfile(work / "saved" / name, here / "comparison" / name)
