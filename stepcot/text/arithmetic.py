"""Exact arithmetic on the expressions that steps write before an equals sign.

Beside the four operations it knows `|a - b|`, and `max`, `min`, `sum`, `mean`, `median`, `mode`,
`range` and `count` of a list. A condition keeps part of a list, as in `count(3, 8, 9; above 5)`,
and one time of day less another is the span between them. Nothing is computed where a reader could
mean two things, as in `50 + 10%` or `2x + 3`.
"""

import operator
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from stepcot.text.references import without_references
from stepcot.text.times import CLOCK, elapsed, is_doubtful

NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"

_MAX_CHARS = 400
_PLACES = 4
_CURRENCIES = ("$", "€", "£", "¥")
_SPELLINGS = {"−": "-", "–": "-", "×": "*", "x": "*", "·": "*", "÷": "/", "[": "(", "]": ")"}
_TOKEN = re.compile(rf"[$€£¥]? ?(?:{NUMBER})(?: ?%)?|(?<=%) of|[-−–+*×x·/÷()\[\]]", re.ASCII)
_RUN = re.compile(r"(?:[-−–+*×·/÷()\[\]$€£¥% 0-9]|[.,](?=[0-9])|(?<![a-z])x(?![a-z])|(?<=% )of)*$")
_STATED = re.compile(
    r" ?(?P<sign>[-−]?[$€£¥]?-?)(?:(?P<whole>\d+) (?=\d+ ?/ ?[1-9]))?"
    rf"(?P<digits>{NUMBER})(?:(?(whole) ?/ ?|/)(?P<bottom>[1-9]\d*))?(?P<percent> ?%)?",
    re.ASCII,
)
FUNCTIONS: dict[str, Callable[[list[Fraction]], Fraction]] = {
    "max": max,
    "min": min,
    "sum": lambda values: sum(values, Fraction(0)),
    "mean": statistics.mean,
    "median": statistics.median,
    "mode": statistics.mode,
    "range": lambda values: max(values) - min(values),
    "count": lambda values: Fraction(len(values)),
}
_ITEM = rf"-?[$€£¥]?(?:{NUMBER})%?"
RELATIONS = {
    "above": operator.gt,
    "more than": operator.gt,
    "below": operator.lt,
    "less than": operator.lt,
    "at least": operator.ge,
    "at most": operator.le,
    "equal to": operator.eq,
}
_BOUND = rf"(?:{'|'.join(RELATIONS)}) {_ITEM}"
CONDITION = rf"{_BOUND}(?: and {_BOUND})?"
_CALL = re.compile(
    rf"\b({'|'.join(FUNCTIONS)})\(({_ITEM}(?:, {_ITEM})*)(?:; ({CONDITION}))?\)", re.ASCII
)
_LABEL = re.compile(r"(?:19|20)\d\d[-–/](?:\d\d){1,2}|(\d+)[-–](\d+)")
_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "trillion": 12}
_SPAN = re.compile(rf"(?<![\d:])(?<![-−–+] )({CLOCK}) [-−–] ({CLOCK}) ?$", re.ASCII)


@dataclass(frozen=True)
class Amount:
    value: Fraction
    unit: str = ""  # A currency sign, or "%", in which case `value` counts hundredths.

    @property
    def plain(self) -> Fraction:
        return self.value / 100 if self.unit == "%" else self.value


def complete(text: str) -> str | None:
    """The result of the expression that `text` ends on, before its final `=`."""
    if not text.endswith("="):
        return None
    if span := _SPAN.search(text[-_MAX_CHARS:-1]):
        return None if is_doubtful(span[2], span[1]) else elapsed(span[2], span[1])
    expression = _trailing_expression(without_references(text[:-1]))
    amount = evaluate(expression)
    if amount is None:
        return None
    # A tight fraction below one, as in a probability, is simplified and stays a fraction.
    tight = re.fullmatch(r"\d+/(\d+)", expression)
    if tight and 0 < amount.value < 1 and amount.value.denominator < int(tight[1]):
        return str(amount.value)
    written = text[-_MAX_CHARS:] if "(" in expression else expression
    cents, grouped = (bool(re.search(sign, written)) for sign in (r"\.\d\d", r"\d,\d"))
    return _write(amount, grouped, cents)


def check(text: str) -> bool | None:
    """Whether each `expression = number` in `text` holds, to the places given; None if none."""
    text, verdicts = without_references(text), []
    for sign in re.finditer(r"[=≈]", text):
        amount = evaluate(expression := _trailing_expression(text[: sign.start()]))
        after = text[sign.end() : sign.end() + _MAX_CHARS]
        if span := _SPAN.search(text[: sign.start()][-_MAX_CHARS:]):
            said = re.match(r" ?(\d+ hours?( and \d+ minutes?)?|\d+ minutes?)\.?$", after)
            if said and not is_doubtful(span[2], span[1]):
                verdicts.append(_length(said[1]) == _length(elapsed(span[2], span[1])))
            continue
        stated = _STATED.match(after)
        if amount is None or not stated:
            continue
        rest = after[stated.end() :]
        if re.match(r" ?[-−+*×x/÷] ?[$(]?\d|[\^√π]|:\d| ?(?:r|remainder) \d", rest):
            continue  # A rewritten expression, judged at its own equals sign, or another notation.
        if (holds := _gives(amount, stated, rest, sign[0] == "≈")) or not _is_label(expression):
            verdicts.append(holds)
    return all(verdicts) if verdicts else None


def last_place(digits: str, zeros: bool = False) -> Fraction:
    """The unit of a number's last digit; with `zeros`, of a whole number's last that is not 0."""
    whole, point, part = digits.replace(",", "").partition(".")
    if point or not zeros or not re.search("[1-9]", whole):
        return Fraction(1, 10 ** len(part))
    return Fraction(10 ** (len(whole) - len(whole.rstrip("0"))))


def _gives(amount: Amount, stated: re.Match[str], rest: str, roughly: bool) -> bool:
    """A result may be rounded, cut short after two places or more, or printed from a float."""
    digits, percent = stated["digits"].replace(",", ""), stated["percent"]
    value = int(stated["whole"] or 0) + Fraction(digits) / int(stated["bottom"] or 1)
    value *= -1 if stated["sign"].strip("$€£¥") else 1
    unit = max(last_place(digits, roughly), abs(value) / 10**14)
    if stated["bottom"] or ("." not in digits and not roughly and not percent):
        unit = Fraction(0)
    readings = [amount.value, amount.plain * (100 if percent else 1)]
    if (word := re.match(r" ?([a-z]+)", rest.lower())) and word[1] in _SCALES:
        readings.append(amount.value / 10 ** _SCALES[word[1]])
    cut = unit if unit < Fraction(1, 10) else 0
    return any(
        2 * abs(value - one) <= unit or (value * one > 0 and 0 < abs(one) - abs(value) < cut)
        for one in readings
    )


def _is_label(expression: str) -> bool:
    """Whether it may name a range or a season, as in `16-24 = 12.3` and `2019/20 = 45`."""
    label = _LABEL.fullmatch(expression)
    return label is not None and (not label[1] or int(label[1]) < int(label[2]))


def evaluate(expression: str) -> Amount | None:
    """The value of an expression with at least one operation, or None."""
    if len(expression) > _MAX_CHARS or _TOKEN.sub("", expression).strip():
        return None
    tokens = [_SPELLINGS.get(t, t).replace(" ", "") for t in _TOKEN.findall(expression)]
    if sum(token[-1].isdigit() or token[-1] == "%" for token in tokens) < 2:
        return None
    stack = tokens[::-1]
    try:
        amount = _sum(stack)
    except (ValueError, IndexError, ZeroDivisionError):
        return None
    return None if stack else amount


def decimal(value: Fraction, places: int = _PLACES) -> str:
    """`value` in plain digits: exact up to twelve places, otherwise rounded to `places`."""
    if (value * 10**12).denominator == 1:
        places = 12
    while abs(value) * 10**places < 100 and places < 12:
        places += 1
    digits = str(int(abs(value) * 10**places + Fraction(1, 2))).rjust(places + 1, "0")
    text = f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")
    return f"-{text}" if value < 0 and text != "0" else text


def meets(value: Fraction, condition: str) -> bool:
    """Whether `value` passes a `CONDITION`, such as "at least 20 and below 40"."""
    bounds = re.findall(rf"({'|'.join(RELATIONS)}) ({_ITEM})", condition)
    return all(RELATIONS[word](value, _item(limit).value) for word, limit in bounds)


def _item(text: str) -> Amount:
    return _factor(_TOKEN.findall(text)[::-1])


def _length(span: str) -> int:
    """In minutes."""
    return sum(int(n) * (60 if unit == "h" else 1) for n, unit in re.findall(r"(\d+) ([hm])", span))


def _trailing_expression(text: str) -> str:
    text = _CALL.sub(_apply, text[-_MAX_CHARS - 1 :])
    text = re.sub(r"\|([^|]+)\|", _absolute, text)
    run = _RUN.search(text)
    assert run is not None  # The pattern matches the empty string.
    before, expression = text[: run.start()], run[0]
    if len(expression) > _MAX_CHARS:
        return ""
    joined = not expression.startswith(" ")
    if joined and re.search(r"(\w|\^|√|\d[:.,])$", before):
        return ""  # The tail of a name, a power or a time.
    if before.rstrip().endswith(("^", "√")):
        return ""
    if re.search(r"[\w)]$", before) and re.match(r" *([+*×x/÷]|[-−–] )", expression):
        return ""  # The tail of a longer expression, such as `n - 3 + 2`.
    expression = expression.strip()
    while expression.startswith("(") and expression.count("(") > expression.count(")"):
        expression = expression[1:]
    return expression


def _apply(call: re.Match[str]) -> str:
    """A function of a list, rewritten as a quotient that `evaluate` reads."""
    amounts = [_item(item) for item in call[2].split(", ")]
    units = {amount.unit for amount in amounts} if call[1] != "count" else {""}
    if len(units) > 1 or (len(amounts) == 1 and "," in call[2]):
        return call[0]  # Mixed units, or `max(100,200)`, which may be one number or two.
    kept = [amount.value for amount in amounts if meets(amount.value, call[3] or "")]
    if not kept and call[1] not in ("count", "sum"):
        return call[0]
    value = FUNCTIONS[call[1]](kept)
    return f"({_write(Amount(Fraction(value.numerator), units.pop()))} / {value.denominator})"


def _absolute(bars: re.Match[str]) -> str:
    amount = evaluate(bars[1])
    if amount is None:
        return bars[0]
    return f"(-({bars[1]}))" if amount.value < 0 else f"({bars[1]})"


def _sum(stack: list[str]) -> Amount:
    left = _product(stack)
    while stack and stack[-1] in ("+", "-"):
        sign = 1 if stack.pop() == "+" else -1
        right = _product(stack)
        units = {left.unit, right.unit}
        if len(units) > 1 and ("%" in units or "" not in units):
            raise ValueError("mixed units")
        left = Amount(left.value + sign * right.value, left.unit or right.unit)
    return left


def _product(stack: list[str]) -> Amount:
    left = _factor(stack)
    while stack and stack[-1] in ("*", "/", "of"):
        divide = stack.pop() == "/"
        right = _factor(stack)
        money = [a.unit for a in (left, right) if a.unit in _CURRENCIES]
        if divide and not right.unit:
            left = Amount(left.value / right.value, left.unit)
        elif divide:
            left = Amount(left.plain / right.plain, left.unit if money == [left.unit] else "")
        elif right == Amount(Fraction(100), "%") and not left.unit:
            left = Amount(left.value * 100, "%")
        else:
            left = Amount(left.plain * right.plain, money[0] if money else "")
    return left


def _factor(stack: list[str]) -> Amount:
    token = stack.pop()
    if token == "-":
        inner = _factor(stack)
        return Amount(-inner.value, inner.unit)
    if token == "(":
        inner = _sum(stack)
        if stack.pop() != ")":
            raise ValueError("unclosed bracket")
        return inner
    unit = token[0] if token[0] in _CURRENCIES else "%" if token[-1] == "%" else ""
    return Amount(Fraction(token.strip("$€£¥%").replace(",", "")), unit)


def _write(amount: Amount, grouped: bool = False, cents: bool = False) -> str:
    whole, _, part = decimal(abs(amount.value)).partition(".")
    if amount.unit in _CURRENCIES and (part or cents):
        part = part.ljust(2, "0")
    digits = (f"{int(whole):,}" if grouped else whole) + (f".{part}" if part else "")
    sign = "-" if amount.value < 0 else ""
    return f"{sign}{digits}%" if amount.unit == "%" else f"{sign}{amount.unit}{digits}"
