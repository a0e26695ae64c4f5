"""The English words that show where an equation in a sentence begins and ends."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


OPENING = _words(
    "so thus hence therefore then consequently finally now also again here namely meaning let since "
    "because gives give giving get gets getting obtain yields yielding implies means becomes where "
    "while whereas but substitute substituting plug plugging setting solving simplifying rearranging "
    "whence 所以 因此 解得 则 即"
)
"""After these, even a word that is no known name may begin an equation."""

LEADING = OPENING | _words(
    "that is are was were be as has have had got us know find found see write wrote says shows "
    "showing leaves leaving makes making produces need equation equations system relation condition "
    "constraint solution answer given from using use with into put putting set solve simplify add "
    "adding subtract subtracting first second next note notice observe recall conclude deduce compute "
    "calculate states indicates combine combining clearly similarly likewise indeed otherwise or "
    "value_of given_by represented_by described_by modeled_by modelled_by expressed_by simplifies_to "
    "simplify_to reduces_to leads_to leading_to equivalent_to translates_to results_in resulting_in "
    "plug_in plugging_in arrive_at"
)
"""What may stand before an equation. Any other word may be part of its left side, as in `twice x = 8`."""

SUPPOSING = _words("if when whether suppose supposing assume assuming try trying guess test testing unless")

CONTINUING = _words(
    "and or so then thus hence therefore but while whereas which that where when because since as "
    "into in to for from with on at we it is are was gives yields means implies back if respectively "
    "holds"
)
"""After an equation, these go on with the sentence and not with its right side."""

REMARKING = _words("this which so since because as from given we it")
"""After a dash, these begin a remark. Other words may be what is subtracted."""

MODAL = _words("should would could might")

SCALING = _words(
    "twice thrice times more less fewer percent hundred thousand million billion trillion lakh crore dozen"
)
"""These change a value even from outside its delimiters."""

ARITHMETIC = SCALING | _words(
    "plus minus double triple half halves third thirds fourths fifths tenths of than greater larger "
    "smaller higher lower older younger longer shorter faster slower above below over by divided "
    "multiplied added subtracted increased decreased squared cubed mod modulo factorial hundreds "
    "thousands millions billions lakhs dozens pi sqrt remainder repeating recurring"
)

DENYING = _words(
    "wrong incorrect impossible invalid false fails rejected reject extraneous contradicts "
    "contradiction mistake too cannot can't doesn't isn't won't wouldn't ✗ ✘ ❌"
)

UNITS = _words(
    "mm cm km kg mg ml mph kph kmph kmh lb lbs oz ft yd mi gal hr hrs min mins sec secs kw kwh sq "
    "hour hours minute minutes seconds days weeks months years miles feet inches meters metres liters "
    "litres grams pounds dollars cents degrees units"
)
UNIT_LETTERS = frozenset("mshglLNJWVK")

DENOMINATIONS = _words("dollar cent euro pound rupee point")
"""`x = 5 dollar bills` says what x counts."""
