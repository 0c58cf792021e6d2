"""The wording that tells a pick from a passing mention. In these patterns § stands for an option."""

import re

_FLAGS = re.I | re.M
_SURELY = r"(?:(?:most |very )?(?:likely|probably)|clearly|definitely|certainly|therefore|still|actually)"
_MOST = (
    r"most (?:appropriate|likely|effective|suitable|fitting|accurate|helpful|empathetic|reasonable|plausible"
    r"|probable|relevant|supportive|ethical|respectful|responsible|inclusive|sensible|logical|considerate)"
)
_BEST = rf"(?:correct|right|best|better|final|closest|kindest|wisest|{_MOST})"
_OPTION = (
    r"(?:choice|option|response|reply|pick|one|action|approach|label|emotion|cause|fit|thing|course|way"
    r"|step|bet)"
)
_ANSWER = rf"(?:answer|(?:my|{_BEST}) (?:\w{{1,15}} )?{_OPTION}|the (?:best|{_MOST}))"
_TO_THIS_QUESTION = r"(?: (?:here|to|for|in|of|among|from|that)\b[^.§\n]{0,80}?)?"
_IS = rf"(?: {_SURELY})?(?: is| (?:would|should|must|has to|seems to|appears to|will) be)(?: {_SURELY})?"

# "The best answer here is §", '"choice": §' and "I'd go with §".
_NAMES_ANSWER = rf"\b{_ANSWER}{_TO_THIS_QUESTION}(?:{_IS}(?: to)?[:,]?|'s|[\"']? ?[:=-])"
_FIELD = r"(?:^|[\"'])(?:choice|option|label|letter|selection|verdict|conclusion|result|correct|答案)[\"']?[:=]"
_I_WOULD = rf"\bI(?:'d|'ll|'m| would| will| am)?(?: {_SURELY}| have to)?"
_I_CHOOSE = rf"{_I_WOULD} (?:choose|chose|pick|select|answer|recommend|go(?:ing)? (?:with|for)|opt for|say):?"
DECLARES = re.compile(
    rf"(?:{_NAMES_ANSWER}|{_FIELD}|{_I_CHOOSE}|\banswer to|^answer(?= §\.?$))\s{{0,2}}(?:[->] )?§", _FLAGS
)

# "§ is the best answer" and "§ - correct", but not "§ is right to worry" or "§ is best avoided".
_IS_BEST = rf"(?:(?:the|my) (?:answer|{_BEST})|(?:correct|right|best)(?! (?:to|that|about|in|left)\b)|{_MOST})"
_ONLY_SO_FAR = (
    r"(?! (?:\w{1,15} )?(?:to avoid|avoided|only|if))(?! likely to)(?! (?:\w{1,15} )?(?:on the surface|at first))"
)
PRAISES = re.compile(
    rf"§\.?(?:{_IS}| seems(?: like)?) {_IS_BEST}\b{_ONLY_SO_FAR}|§ fits best|§ it is\b"
    r"|§(?:\.| ?[-:(]) ?(?:correct|best)\)?(?:\.|$)",
    _FLAGS,
)

# "She would feel §" and "so §". These count only when nothing is declared.
_FEELS = r"feel(?:s|ing)?|felt|experienc(?:e|es|ing)|(?:emotion|feeling|cause|reason|s?he) is"
_INTENDS = r"would(?: be)?|'d|should|it(?: is|'s)|must be|I think|I believe|is to|be to"
_CONCLUDES = r"choose|pick|select|go with|leaves|so|therefore|thus|hence|but|sorry|as an AI(?: \w{1,9}){0,2}"
_OPENS_SURELY = rf"(?:^|(?<=[.!] )){_SURELY}"
_DEGREE = rf"(?: (?:{_SURELY}|very|quite|mostly|deeply|a sense of|be)){{0,2}}"
SUGGESTS = re.compile(
    rf"(?:\b(?:{_FEELS}|{_INTENDS}|{_CONCLUDES})|{_OPENS_SURELY}|(?:emotion|cause):)[,:]?{_DEGREE}\s{{1,2}}§", _FLAGS
)
# "Imre is §" counts only when § is a label with its text.
IS = re.compile(r"\bis:?\s{1,2}§")
LAST_SENTENCE = re.compile(r"(?:[.!:] |\n)§[.!]?\Z")

# Words earlier in a clause that keep it from being the model's own, settled choice.
DOUBT = re.compile(
    r"\b(?:not|never|cannot|neither|if|unless|whether|maybe|perhaps|might|may|could|wrong|incorrect|worst"
    r"|least|tempt\w{0,4}|(?<!on )second|next (?:best|closest)|runner-up|another|initial\w{0,2}|at first|example|format"
    r"|suppose|than|instead of|avoid|unlikely|otherwise|harmful|inappropriate|in the form)\b|n't\b"
    r"|\b(?:some|others|many)(?: people)? (?:would|will|say|think|pick|choose)\b",
    _FLAGS,
)
CLAUSE_BREAK = re.compile(
    r"[.!?;\n]|\b(?:so|but|therefore|thus)\b"
    r"|,\s?(?=\"?(?:the |my )?(?:\w{1,9} )?answer|the (?:best|most)|I(?:'d| would| think)|it\b)",
    _FLAGS,
)
# A condition reaches across a comma, unless it is a manner of speaking.
CONDITION = re.compile(r"(?:^|[.!?;] )(?:if(?! I (?:had|have|must|were))|unless)\b[^.!?;\n]*\Z", _FLAGS)
DISMISSES = re.compile(
    r"\?|\.? ?[-:(,]? ?(?:(?:this |that |which )?(?:is|would be|seems) )?"
    r"(?:wrong|incorrect|not (?:correct|right|the|it)\b|unlikely|harmful|tempting|no[.,])"
    r"| (?:is|would|does)(?:n't| not)|\.? can(?:not|'t) be (?:right|correct)|,? (?:only )?if\b",
    _FLAGS,
)

# An option's text can also be the first words of something else: "None of the above".
STOPS = re.compile(r"[.,;:!}]|$| (?:because|since|as)\b| [^\w&/]", _FLAGS)
GOES_ON = re.compile(r" ?[&/]| (?:or|and|of)\b", _FLAGS)

CORRECTION = re.compile(
    r"\b(?:final (?:answer|choice)|actually(?=,| (?:the|it|I|my)\b| §)|wait(?=[,.!]| -| no)|correction"
    r"|on (?:second thoughts?|reflection)|I meant?"
    r"|reconsider\w{0,5}|chang(?:e|ing) my|(?:revised|corrected) answer|scratch that)\b",
    _FLAGS,
)
CORRECTS_TO = re.compile(
    r"\b(?:actually|wait|no|correction|thoughts?|reflection|I meant?|make (?:that|it)|it'?s|it is|so)"
    r"[,:.]? §",
    _FLAGS,
)
# The reply's very last words are "The answer is §." or "Answer: §".
CLOSING_VERDICT = re.compile(r"(?:^|(?<=[.!] ))(?:the answer is:?|answer:) (?P<mark>§)\.?\Z", _FLAGS)
# A line that holds nothing but the verdict, as prompts ask for it.
VERDICT_LINE = re.compile(r"^(?:final )?answer: §(?=\.?$)", _FLAGS)
PREFERS_ANOTHER = re.compile(r"\b(?:actually|wait),? (?P<mark>§) (?:fits|is|seems|would be) (?:better|right)", _FLAGS)
RETRACTS = re.compile(r"\b(?:that(?:'s| is) (?:wrong|not right|incorrect)|wait, no|no,? wait|scratch that)\b", _FLAGS)

HEADS_LINE = re.compile(r"^[^\w\n§]{0,6}(?:\d{1,2}[.)] )?(?:(?:assistant|sure|ok|okay)[:,.!] )?§", _FLAGS)
ENDS_LINE = re.compile(r"[^\w\n§?:]{0,4}$", _FLAGS)
# "§: this would leave her alone, and" is the first stop of a walk through the options, cut off.
CUT_OFF_REMARK = re.compile(r"§(?::| -) [^\n]*(?:,| (?:and|but|which|that|the|an?|to|of))\Z")
# After this, a lone option is the start of a walk through them all that was cut off.
WALK_THROUGH = re.compile(r"\b(?:each|options|choices|one by one|in turn)\b[^\n]{0,40}\s{1,2}\W{0,6}\Z", _FLAGS)
