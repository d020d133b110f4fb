"""Yes and no, in the spellings that people use."""

import polars as pl

from assurance.reading.cells.parsed import BLANKS, Parsed

# With the words that a spreadsheet in German, French, Spanish, Portuguese, Italian or Dutch saves.
YES = (
    "true",
    "t",
    "yes",
    "y",
    "1",
    "1.0",
    "1,0",
    "pass",
    "passed",
    "wahr",
    "vrai",
    "verdadero",
    "verdadeiro",
    "vero",
    "waar",
)
NO = ("false", "f", "no", "n", "0", "0.0", "0,0", "fail", "failed", "falsch", "faux", "falso", "onwaar")
MEANINGS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)


def parse_flags(texts: pl.Series, *, may_be_unscored: bool = False) -> Parsed:
    distinct = texts.unique().drop_nulls()
    spelt = distinct.cast(pl.String).str.strip_chars().str.to_lowercase()
    meanings = pl.Series([MEANINGS.get(word) for word in spelt.to_list()], dtype=pl.Boolean)
    values = texts.replace_strict(distinct, meanings, default=None).cast(pl.Boolean)
    wrong = distinct.filter(
        ~spelt.is_in([*MEANINGS, "", *(["unscored"] if may_be_unscored else map(str.lower, BLANKS))])
    )
    if wrong.is_empty():
        return Parsed(values)
    message = "{value} is not a yes or a no. Write true or false, yes or no, 1 or 0, or pass or fail"
    message += "; leave it blank if the task is unscored." if may_be_unscored else "."
    at = texts.is_in(wrong.implode()).arg_true()
    return Parsed(values, at.to_frame("at").with_columns(fault=pl.lit(message)))
