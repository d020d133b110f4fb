"""The four verdicts, and the order of the three that can be decided."""

from enum import StrEnum


class Verdict(StrEnum):
    INCOMPLETE = "INCOMPLETE"
    SCALE = "SCALE"
    ASSIST = "ASSIST"
    STOP = "STOP"


BOLDNESS = {Verdict.STOP: 0, Verdict.ASSIST: 1, Verdict.SCALE: 2}


class GateStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"
    NOT_RUN = "not_run"
