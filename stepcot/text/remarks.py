"""Words that claim nothing: greetings, announcements and sign-offs."""

import re

from stepcot.core.steps import Step

_NOD = (
    r"sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|alright|all right|got it|well|so|"
    r"hm+|wait(?: a (?:minute|second|moment))?|hello|hi(?: there)?|great|perfect|good luck|now|"
    r"first|next|then|finally|but|no problem|cheers|you're welcome|understood|好的|当然"
)
_GREETING = re.compile(rf"(?:(?:{_NOD})\b\W*)+", re.IGNORECASE)
_COURTESY = re.compile(
    r"(?:i )?(?:really )?hope\b|hopefully,? th|(?:please )?(?:let me know|feel free|don't hesitate)"
    r"|(?:i'm |i am |i'd be |i would be |always )?(?:happy|glad) (?:to|i could)\b|thanks\b|"
    r"thank you|(?:if|should) you (?:have|need|want|would like|'d like)\b"
    r".*\b(?:ask|know|help|i can)"
    r"|if you'd like|(?:would|do) you (?:like|want|need|have any)\b|is there anything|want me to|"
    r"anything else|does (?:this|that) (?:help|make sense|answer)|need (?:any|more|further) .*\?|"
    r"(?:that's |what )?(?:an? )?(?:great|good|interesting|excellent) question|i can help|"
    r"if you (?:need|have any|want|ever)\b\D*$|any (?:other|more|further) questions|enjoy\b|"
    r"have fun|i trust th|(?:that's|that is) (?:it|all)\W*$|good luck|keep (?:up|practi)|"
    r"just (?:ask|say)|you can (?:always )?ask|i'm here |you've got this|see you|"
    r"(?:the )?best of luck|reach out\b|i (?:can|could) (?:also|\D* if (?:you|needed))\D*$|"
    r"(?:ye(?:ah|p),? )?(?:that|this) (?:seems|looks|sounds) (?:right|correct|good)\W*$|"
    r"(?:that|this) makes sense\W*$|(?:that's|that is) (?:the|my|our) (?:final )?answer\W*$|"
    r"have a (?:great|good|nice)|happy \w+ing\b|(?:best|kind) regards|希望|如果[你您]|如有",
    re.IGNORECASE,
)
_PLAN = re.compile(
    r"let(?:'s| us| me)\b|here(?:'s| is| are) (?:how|why|what|(?:the|a|my) (?:[\w-]+ ){0,3}?"
    r"(?:solution|breakdown|steps|reasoning|analysis|explanation|calculation|work))|"
    r"(?:i|we)(?:'ll| will| need to| must| can| should| have to) (?:\w+ )?(?:solve|analy[sz]e|help|"
    r"follow|examine|determine|find|figure|work|break|walk|go through|look at|start|proceed)\b|"
    r"follow these steps|step[ -]by[ -]step\b",
    re.IGNORECASE,
)
_PURPOSE = re.compile(r"(?:in order )?to [a-z]+ [^:]{0,200}?, (?=let|we|i\b|follow)", re.IGNORECASE)
_CLAIM = re.compile(r"\d|[=<>]|[:,;—] ?\S.*\b(?:is|are|was|were|has|have|shows?)\b|: \S")


def claims_something(step: Step) -> bool:
    return step.answer is not None or not is_remark(step.text)


_DECLINES = re.compile(
    r"""\b(?:no|not\ enough|insufficient|(?:don't|do\ not|can't|cannot)\ (?:see|have)\ \w+)
        \ (?:\w+\ )?(?:
            (?:way|means|information|data|context|details?|indication|attachment)\b(?!\ (?:po|la))
          | (?:image|picture|photo|chart|figure|graph|file)s?(?:\W*$|
                \ (?:was\ |is\ )?(?:attached|provided|given|uploaded|shared|available|here|to)\b)
        )
      | \b(?:cannot|can't|(?:unable|impossible|not\ possible|not\ able)\ to)(?:\ be)?
        \ (?:\w+ly\ )?(?:tell|say|determine|answer|help|assist|view|read|identif|know)""",
    re.IGNORECASE | re.VERBOSE,
)


def is_remark(sentence: str) -> bool:
    """Whether a sentence says nothing of the image or the answer, as "Let me look." does."""
    text = re.sub(r"^\W+", "", sentence[:400].replace("’", "'"))
    if not _COURTESY.match(text) and (nods := _GREETING.match(text)):
        text = text[nods.end() :]
        if not text:  # Unless it is exclaimed, "Well" or "First" may be an answer.
            return bool(re.search(r"[!.,…！，。:]", nods[0]))
    if _COURTESY.match(text):
        return not re.search(r"answer(?: is|:) \S*\d", text)
    if purpose := _PURPOSE.match(text):
        text = text[purpose.end() :]
    return bool(_PLAN.match(text)) and not _CLAIM.search(text)


def declines(text: str) -> bool:
    """Whether an answer says that it cannot be given, for want of the image or of the means."""
    return bool(_DECLINES.search(text[:400]))
