"""The part of one sentence that is its answer: the 3 of "There are 3 bars shorter than 40."."""

import re
import unicodedata
from fractions import Fraction

from stepcot.text.numbers import SCALES, WORDS, leading_number
from stepcot.text.references import without_references

CONNECTIVE = re.compile(
    r"^(?:(?:so|thus|therefore|hence|consequently|finally|overall|as a result|conclusion|"
    r"in (?:conclusion|summary|short)|to (?:conclude|sum up|summari[sz]e))(?:[,:] | )|"
    r"(?:所以|因此|综上)[,，]?|∴ ?)+",
    re.IGNORECASE,
)
VERDICT = re.compile(
    r"(yes|no)(?:$| ?[,!;:—]|\.(?! ?\d)| [-(]| (?:it|there|the|this|that|they|he|she|you|i)\b)",
    re.IGNORECASE,
)
TIME = re.compile(r"(?<![\d.:])0?(\d{1,2})(?:[:.](\d\d))? ?([ap])\.? ?m\b\.?")
HEDGE = re.compile(r"\b(not|no|never|neither|or|than|least|most|between|except|cannot)\b|n't")
UNIT = (
    r"(?:[kcmd]?m|[km]?g|ml|l|lbs?|oz|ft|in|yd|mi|s|h|hrs?|min|mph|[km]?[wvjn]|t|k?hz|k?pa|ω|"
    r"μ[a-z])"
)

_MAX_CHARS = 1000
_PREMISE = re.compile(
    r"^(?:based on|according to|from|in|looking at|after|if|when|since|because|given|out of|of|"
    r"among|comparing) (?:[^,]|,(?=\d)){1,200}, (?=[^,]+ |yes|no)(?!and |or |which |so )|"
    r"^(?:the (?:\w+ ){1,2}(?:shows|indicates)|(?:we|i) (?:can )?(?:see|find|conclude)) that ",
    re.IGNORECASE,
)
_WINNER = re.compile(
    r"(?!it |this |that |they |there )((?:(?! that | which | with | not )[^,=]){1,40}?) "
    r"(?:has|had|have|is|was|are) the (?:most|least|[a-z]{2,}est|maximum|minimum)\b(?! likely)"
)
# With these, a number that opens a sentence is an operand.
_RESULT = re.compile(
    r"[=≈]|\b(?:total|makes?|making|gives?|costs?|weighs?|equals?|minus|plus|divided|shared)\b|"
    r"\b(?:means?|covers?|amounts? to) \W?\d|\bsplit\b|"
    r"\beach (?:\w+ ){1,2}\W?\d|^\d+ [a-z ]+ and \d+ [a-z ]+ (?:are|is) "
)
_NEGATION = re.compile(r"\b(?:not|never|neither|cannot|if|whether)\b|n't")
_COPULA = re.compile(r"\b(?:is|are|was|were|be|shows?|takes|it's):? ", re.IGNORECASE)
_LINK = re.compile(
    r"\b(?:(?:has|had|have|reach(?:es|ed)?|shows?) an? (?!(?:third|quarter|fourth|fifth|tenth) )"
    r"(?:[a-z]+ ){1,2}of|"
    r"is|are|was|were|be|has|have|had|costs?|equals?|sees?|shows?|contains?|count(?:s|ed)?|"
    r"needs?|spen[dt]s?|(?:there|it|that)'s|makes?|gives?(?: us)?|leaves|gets?|got|yields?|"
    r"holds?|takes?|pays?|paid|earns?|weighs?|measures?|reach(?:es)?|sold|bought|made|obtain|"
    r"(?<= )(?:[a-z]{3,}ed(?: by)?|(?:rose|fell|grew|[a-z]+eases) by)|"
    r"(?:comes?|adds? up|amounts?|(?:comes|works) out|simplifies|evaluates|reduces|rounds) to|"
    r"result(?:s|ing) in|(?:leads|trails|wins|won|differs?) by|(?:peak|stand|end|sit)s? at|"
    r"(?:means?|covers?)(?= \W?\d)|"
    r"(?:total|value|sum) of|totals?|totall?ing):? |[=≈] ?|(?<=[a-z]): |(?:[是为有]|等于) ?"
)
_ABOUT = re.compile(
    r"(?:(?:about|approximately|approx\.|around|roughly|exactly|only|just|equal to|therefore|then|"
    r"a total of|(?:in|at) (?=\d))[ ]?|[~≈] ?)*"
)
_REASON = re.compile(
    r",? because |, (?:since|as|which|with|where|given|based on|rounded|i\.e\.|according to) |"
    r", or (?:about )?[\d.]+%|,? i (?:think|believe)$| since (?:it|the|there|they)\b|"
    r",? and th(?:at|is) is (?:the|our|my) |(?<=\d) when [a-z] (?:is|=) |"
    r", (?:and |but )?not (?=\W?\d)|(?<=\d) (?:rather than|instead of) |"
    r"(?<=\d)(?::|,) (?=\d+ (?:more|less|fewer|[a-z]+ (?:and|plus) \d))|"
    r"(?<=\d) (?=\[\d+ [a-z]|(?:for|during|in) (?:the year )?(?:19|20)\d\d\b)|"
    r" as (?:shown|seen|it|the)\b| ?— ?(?=[a-z])| - (?=the |it )|; (?=[a-z]+ )"
)
_CLAUSE = re.compile(
    r" (?:(?:more|less|fewer|[a-z]+er)(?: [a-z]+){0,2} than|in|on|at|for|with|that|which|who|whose|"
    r"when|where|from|during|(?<!minutes )after|above|below|under|over|between|per|among|across|"
    r"compared|have|has|had|are|is|were|was|[a-z]{3,}ed|[a-z]{3,}ing|to (?=[a-z]{3}))\b(?= ?\S)"
)
# "2 teams have 59 points" counts the teams, and "Carla read 63 more pages" the pages.
_COUNT = re.compile(
    r"(?:only |exactly )?([\w,]+)(?: more| fewer)? (?:(?!of |times |plus |minus )[a-z]+ ){0,2}?"
    r"(?!times |plus |minus |[a-z]+(?:day|ute|our|ear|onth)s )"
    r"(?:(?:[a-z]{2,}s|people|children|[a-z]+(?= has | had )) (?!of |and |or |to |is )[a-z]+ \S|"
    r"(?<=one )[a-z]+ is (?!\W?\d))"
)
# "Two of the five bars exceed 30" counts the two, but "25% of the 80 seats is 20" works a sum.
_SHARE = re.compile(
    r"(?:about |only |exactly )?(\S+)(?: out)? of (?:the |these |all )?(?:\w+ )?"
    r"(?:[a-z]{2,}s|people|children) (?!(?:is|are|was|were|be) \W?\d|is |would |will )[a-z]+"
)
_PAIR = re.compile(r"\b(?:between|of|for|in) (?:[^\s,]+,? ){1,4}?and ")
_DEED = re.compile(
    r"(?:[a-z.']+ ){2,5}(?<! to )(?<! of )(?<! in )(?<! or )(?<!than )(?<!er )(?<!st )(?<!top )"
    r"(?<!above )(?<!below )(?<!not )(?=\W?\d[\d.,]* (?:more|fewer|[a-z]+s)\b)"
)
_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|"
                    r"ust|t|tember|ober|ember)?\b")  # fmt: skip
# After a number, each of these makes another answer of it.
_MODIFIERS = {*WORDS, *SCALES} | set(
    """half halves thirds fourths fifths sixths eighths tenths hundredths thousandths hundreds
    thousands millions billions over older more under younger less plus minus pi root sqrt squared
    cubed factorial lakh crore bn mn bc bce north south east west""".split()  # noqa: SIM905
)
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁻ⁿ]+")
_SIGNS = str.maketrans("−–‐‒⁄’“”。", '----/\'"".')


def normalized(text: str) -> str:
    """One spelling for each digit, sign and quote. A power stays a power."""
    if text.isascii():
        return text
    text = _SUPERSCRIPTS.sub(r"^\g<0>", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text))
    return unicodedata.normalize("NFKC", text.replace("º", "°")).translate(_SIGNS)


def is_number(sentence: str) -> bool:
    return stated_number(normalized(sentence[:_MAX_CHARS])) is not None


def answer_phrase(sentence: str) -> str:
    """The words of a sentence that answer, as they are written; all of it if that is unclear."""
    text = sentence[:_MAX_CHARS].rstrip(".")
    if len(text.split()) > 3:
        text = CONNECTIVE.sub("", text)
    if verdict := VERDICT.match(text) or VERDICT.match(_PREMISE.sub("", text)):
        return verdict[1]
    found = stated_number(text)
    if found and found[2]:
        return found[1]
    return text if found else _predicate(_PREMISE.sub("", text))


def stated_number(sentence: str) -> tuple[Fraction, str, bool] | None:
    """The number that a sentence gives, how it is written, and whether it is part of a clause."""
    text = without_references(sentence[:_MAX_CHARS].casefold().strip(" \"'_"))
    text = CONNECTIVE.sub("", text)
    if found := _quantity(text):
        return *found, False
    main = _main_clause(_PREMISE.sub("", text))
    links = list(_LINK.finditer(main))
    if _is_equation(main) or _NEGATION.search(main[: links[-1].end()] if links else ""):
        return None
    starts = [link.end() for link in reversed(links[-8:])]
    totals, count = _RESULT.search(main), _COUNT.match(main) or _SHARE.match(main)
    if not totals and (existence := re.search(r"\bthere (?:is|are|were|was) ", main)):
        starts = [existence.end()]
    elif not totals and count and (found := _quantity(count[1])):
        return *found, True
    elif not totals and _has_two_readings(main):
        return None
    elif not links and (done := _DEED.match(main)):
        starts = [done.end()]
    for start in [*starts, 0]:
        if found := _quantity(main[start:], in_clause=True, after_link=start > 0):
            return *found, True
        if start and _COPULA.search(main[max(0, start - 6) : start]) and start == starts[0]:
            starts_with_number = leading_number(main) is not None
            if not starts_with_number:
                break  # "The bar that has 40 is Japan."
    return None


def _main_clause(text: str) -> str:
    if winner := _WINNER.match(text):
        return winner[1]
    if twice := re.search(r"(\d[\d./ ]*?),? or (\d[\d./]*?)(%?)\.?$", text):  # "3/8 or 37.5%"
        first, second = leading_number(twice[1]), leading_number(twice[2])
        if first and second and first[0] * (100 if twice[3] else 1) == second[0]:
            return text[: twice.end(1)]
    reason = _REASON.search(text)
    result = r", which (?:is|equals|gives|makes) \W?\d(?!.* than )"
    if not reason or re.match(result, text[reason.start() :]):
        return text
    return text[: reason.start()]


def _has_two_readings(text: str) -> bool:
    """As "Japan is 43 and Peru is 12" has, and "The gap between 2010 and 2012 is 14" has not."""
    reading = r"\b(?:is|are|has) \W?\d"
    if len(re.findall(reading, text)) == 1:
        text = _PAIR.sub("", text)
    after_digit = re.split(r"\d", text, maxsplit=1)[1:]
    after_joint = re.split(r"(?:,| and| or| but| while) ", "".join(after_digit), maxsplit=1)[1:]
    return bool(re.search(reading, "".join(after_joint)))


def _is_equation(text: str) -> bool:
    """Whether the text relates variables, or gives several, and so is no single value."""
    left = text.rpartition("=")[0]
    several = re.search(r"= ?[^=]*(?:,| and| or) \w{1,2} ?$", left)
    related = re.search(r"(?<![a-z])[xyz](?: ?[-+^/]| ?$)", left) and re.search(
        r"[-+^/]|\d[xyz]", left
    )
    return bool(several or related and "=" not in left or re.search(r"[<>!]$", left))


def _predicate(text: str) -> str:
    text = text[: len(_main_clause(text.lower()))]
    links = list(_COPULA.finditer(text))
    subject = re.match(r"(?:it|this|that|they|the)\b", text, re.IGNORECASE)
    if not (links and subject) or _NEGATION.search(text.lower()):
        return text
    tail = text[links[-1].end() :]
    return text if HEDGE.search(tail.lower()) and not re.search(r"\d", tail) else tail


def _quantity(
    text: str, in_clause: bool = False, after_link: bool = False
) -> tuple[Fraction, str] | None:
    """A number followed by nothing but a unit or a noun; or, `in_clause`, by what describes it."""
    about = _ABOUT.match(text)
    text = text[about.end() if about else 0 :]
    found = leading_number(text)
    if found is None or TIME.match(text):
        return None
    value, rest = found
    written = text[: len(text) - len(rest)] + ("%" if rest.startswith("%") else "")
    written = re.sub("^- ", "-", written)  # Alone, that would be read as a bullet.
    if in_clause:
        clause = _CLAUSE.search(rest)
        if clause and (after_link or clause.start()) and not rest[: clause.start()].endswith("and"):
            rest = rest[: clause.start()]
        if not _MONTH.search(rest):
            rest = re.sub(r" \([^()]*[ +×=%][^()]*\)\.?$", "", rest)
        if after_link:
            rest = re.sub(r"(?<!and)(?<!or) (?:more|less)\b", "", rest)
    rest = re.sub(rf"(?<![a-z])({UNIT}|[a-z]{{3,}})\^-?[123]\b", r"\1", rest)
    rest = re.sub(rf"(?<=[a-z]) ?× ?{UNIT}\b", "", rest)
    if re.search(r"\d|[√π^∞±×÷=<>]", rest) or HEDGE.search(rest) or _MONTH.search(rest):
        return None
    if rest and not re.match(rf"[ .,!%°$€£)\"]|(?:{UNIT})\b(?<!^[snjvw])|[\u3040-\ud7af]", rest):
        return None  # "1st", "65+", "1990s"
    if re.match(r" (?:[bixyzθαβγλτφ]\b|[-+/*] ?[a-z]\b|\+)|° ?[nsew]\b|[万亿千百]", rest):
        return None  # A variable, a bearing or a scale.
    return None if set(re.findall("[a-z]+", rest)) & _MODIFIERS else (value, written)
