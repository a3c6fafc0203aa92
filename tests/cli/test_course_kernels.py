"""Kernels in the habits of books and courses give the right picture with no edit."""

from pathlib import Path

import numpy as np
import pytest
from judge import FIRST, fault_in, judge
from run import load_cases

CASES = load_cases()
RUSTICL = {"OCL_ICD_VENDORS": "rusticl.icd", "RUSTICL_ENABLE": "swrast,llvmpipe", "LP_CL": "1"}


def named(case, slow):
    return pytest.param(case, id=case.name, marks=[pytest.mark.slow] if slow else [])


@pytest.mark.parametrize("case", [named(case, slow=not case.quick) for case in CASES])
def test_kernel_is_right(programs, case):
    verdict, details = judge(case, programs / "kernlens-cli")
    assert verdict == "right", details
    assert "Sanitizer" not in details


@pytest.mark.parametrize("case", [named(case, slow=True) for case in CASES])
def test_kernel_is_right_on_rusticl(programs, case):
    verdict, details = judge(case, programs / "kernlens-cli", env=RUSTICL)
    assert verdict == "right", details


def test_every_kernel_has_an_oracle_and_no_help():
    files = set((Path(__file__).resolve().parents[1] / "kernels").glob("*/*.cl"))
    assert files == {case.path for case in CASES}
    for path in files:
        assert not any(mark in path.read_text() for mark in ("// param", "// bind", "kernlens:"))


def test_doing_nothing_is_wrong():
    unchanged = np.dstack([FIRST.rgb, np.full_like(FIRST.gray, 255)])
    passing = [case.name for case in CASES if not fault_in(unchanged, case)]
    assert passing == ["passes/histogram-alone"]
