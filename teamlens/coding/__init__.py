"""Coding by people: the codebook, the sheets that coders fill in, their agreement, and their codes beside the talk."""

from teamlens.coding.agreement import CoderAgreement, coder_agreement
from teamlens.coding.codebook import Code, Codebook, read_codebook
from teamlens.coding.coded import Coding
from teamlens.coding.sheets import draw_sample, write_sheet
from teamlens.coding.sources import read_coding

__all__ = ["Code", "Codebook", "CoderAgreement", "Coding"]
__all__ += ["coder_agreement", "draw_sample", "read_codebook", "read_coding", "write_sheet"]
