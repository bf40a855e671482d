"""What each register-to-register PTX instruction computes, on arrays of lanes.

`decode` turns an instruction's name into a `Form`; `forms` lists every form there is. Where the
ISA leaves a result open (NaN payloads, division by zero), it is the one an sm_90 GPU gives.
"""

# Importing a family of instructions enters it in the table.
from . import approximate, bits, compare, convert, floating, integer  # noqa: F401
from .table import DTYPES, BadForm, Form, UnmodelledForm, decode, forms

__all__ = ["DTYPES", "BadForm", "Form", "UnmodelledForm", "decode", "forms"]
