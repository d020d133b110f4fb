"""Yes and no, in the spellings that people use."""

import polars as pl

from assurance.reading.cells.parsed import BLANKS, TEXT, Parsed

YES = ("true", "yes", "y", "1", "1.0", "1,0", "pass", "passed", "wahr", "vrai", "verdadero")
NO = ("false", "no", "n", "0", "0.0", "0,0", "fail", "failed", "falsch", "faux", "falso")


def parse_flags(cells: pl.DataFrame, *, may_be_unscored: bool = False) -> Parsed:
    texts = cells["text"].cast(pl.String)
    distinct = texts.drop_nulls().unique()
    spelt = distinct.str.strip_chars().str.to_lowercase()
    yes, no = distinct.filter(spelt.is_in(YES)), distinct.filter(spelt.is_in(NO))
    wrong = distinct.filter(~spelt.is_in([*YES, *NO, "", *(["unscored"] if may_be_unscored else BLANKS)]))
    flag = pl.when(TEXT.is_in(yes.implode())).then(True).when(TEXT.is_in(no.implode())).then(False)
    values = texts.to_frame().select(flag).to_series()
    if wrong.is_empty():
        return Parsed(values)
    message = "{value} is not a yes or a no. Write true or false, yes or no, 1 or 0, or pass or fail"
    message += "; leave it blank if the task is unscored." if may_be_unscored else "."
    at = texts.is_in(wrong.implode()).arg_true()
    return Parsed(values, at.to_frame("at").with_columns(fault=pl.lit(message)))
