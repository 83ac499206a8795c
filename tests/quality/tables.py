"""Small folders of tables, written by hand."""

import pandas as pd

from teamlens import Progress
from teamlens.quality.data import QualityData

TALK = """team,speaker,start,end,text
A,Ana,10,12,Shall we begin?
A,Ben,100,103,Add the rain phrase.
A,Ana,130,133,Now the next one.
A,Ben,900,903,That was the last.
"""
EVENTS = """team,time,actor,event,text
A,20,Ana,add,
A,120,Ben,submit,heavy rain | light rain
A,140,Ana,add,
A,200,Ana,submit,is it cold
"""


def write(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return folder


def material(folder, offset=0, submit="", **tables):
    return QualityData(write(folder, **tables), offset, submit, Progress())


def change(folder, name, how):
    path = folder / f"{name}.csv"
    how(pd.read_csv(path, keep_default_na=False)).to_csv(path, index=False)
