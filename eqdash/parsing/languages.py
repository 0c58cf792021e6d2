"""Puts the few phrases that matter in Spanish, German, French, Portuguese, Chinese, Japanese and Korean into English.

The English readers then do the rest. Only whole, plain phrases are listed, so a reply that says it any other way
stays unread. In these patterns § stands for an option.
"""

import re
from functools import cache

# Each is a pattern and its English.
Rules = tuple[tuple[str, str], ...]


@cache
def _compiled(rules: Rules) -> list[tuple[re.Pattern[str], str]]:
    """Compiling them all would add a twentieth of a second to every command, and most need none."""
    return [(re.compile(pattern, re.I | re.M), english) for pattern, english in rules]


def _applied(rules: Rules, text: str) -> str:
    for pattern, english in _compiled(rules):
        text = pattern.sub(english, text)
    return text


_EAST_ASIAN = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_LABEL = r"(?-i:[A-Z]|[0-9]{1,2})"
# What follows a label, as against a name such as "Aさん" or a count such as "3人".
_AFTER_A_LABEL = (
    "で|だ|が|を|は|に|と|か|や|番|も|是|选项|選項|项|更|最|不|错|正|或|和|입니|이|가|은|는|을|를|번|예요|와|과|나|또는"
)
_OR = "o|u|ou|oder|か|または|もしくは|あるいは|或者|或|还是|또는|혹은|이나|나"
_AND = "y|e|et|und|と|や|および|和|与|及|와|과|그리고"
_SET_APART = (
    (r"[「」『』]", '"'),
    (rf"(?<![A-Za-z0-9])({_LABEL})(?={_AFTER_A_LABEL})", r"\1 "),
    (rf"(?<={_EAST_ASIAN})({_LABEL})(?!\w)", r" \1"),
    (rf"(?<!\w)({_LABEL}) (?:番|번)", r"\1 "),
    # Portuguese "a" is the article here, and no label.
    (r"(?<= é) a (?=[(\"])", " "),
    (r"(?<=[(\"])(?:opci[oó]n|op[cç][aã]o|alternativa) ", ""),
    (rf"(?<!\w)({_LABEL}\)?) +(?-i:{_OR}) (?:la |a |option )?(?=\(?{_LABEL}(?!\w))", r"\1 or "),
    (rf"(?<!\w)({_LABEL}\)?) +(?-i:{_AND}) (?:la |a |option )?(?=\(?{_LABEL}(?!\w))", r"\1 and "),
)


def with_labels_set_apart(text: str) -> str:
    """The text with spaces around its labels, in scripts that use none. "B or C" is put in English: it is no pick."""
    return _applied(_SET_APART, text)


_OPTION = r"(?:opci[oó]n|op[cç][aã]o|option|alternativa|letra|lettre|choix|antwort|r[eé]ponse|respuesta|resposta)"
_THE_OPTION = rf"(?:(?:la |a |die |le |l')?{_OPTION} |la |a |die |le |l)?"
_ANSWER = r"(?:respuesta|resposta|antwort|l[oö]sung|wahl|r[eé]ponse|elecci[oó]n|escolha)"
_BEST_BEFORE = r"(?:mejor|melhor|bonne|meilleure?|(?:richtig|korrekt|best|passendst|endgültig|treffendst|final)e)"
_BEST_AFTER = (
    r"(?:correct[ao]?|correcte|correta|certa|finale?|juste|"
    r"(?:m[aá]s|mais|l[ae] plus) (?:adecuada|apropiada|probable|acertada|adequada|apropriada|prov[aá]vel|"
    r"appropriée?|adaptée?|pertinente?|emp[aá]tica|empathique))"
)
_BEST_ONE = rf"(?:{_BEST_BEFORE} (?:{_ANSWER}|{_OPTION})|(?:{_ANSWER}|{_OPTION}) {_BEST_AFTER})"
_ARTICLE = r"(?:(?:la|mi|a|minha|a minha|die|meine|ma|le|mon) |l')"
_IS = r"(?:es|ser[ií]a|é|ist|lautet|wäre|est|serait)(?: (?:claramente|eindeutig|also|daher|donc|clairement))?"
_I_CHOOSE = r"me quedo con|dir[ií]a que(?: es)?|fico com|j'opte(?:rais)? pour|il s'agit de|am besten passt|"
_I_CHOOSE += r"elijo|elegir[ií]a|escojo|escolho|escolheria|ich wähle|ich entscheide mich für|je choisis|je choisirais"

_JA_BEST = r"(?:最も|一番)?(?:適切な|正しい|ふさわしい|良い|最適な|最善の)"
_JA_ANSWER = rf"(?:正解|正答|答え|回答|解答|結論|{_JA_BEST}(?:選択肢|答え|回答|対応|行動|感情|もの|の))"
_JA_IS = r"(?:です|だ|である|となります|になります|でしょう|(?:だ|である)?と(?:思います|考えます|考えられます))"
_ZH_ANSWER = r"(?:(?:正确|正確|最佳|最终|最終|我的|最合适|最恰当|最好)的?(?:答案|选项|選項|选择|選擇|回答)|答案|回答)"
_KO_ANSWER = r"(?:정답|답변|답|(?:가장 )?(?:적절한|알맞은|올바른|좋은) (?:답변|답|선택지|선택|보기|것))"
_KO_IS = r"(?:입니다|이다|예요|이에요|이?라고 생각합니다)"
_CHOICE = r"(?:選択肢|选项|選項|선택지|보기)"
_ENDS = r"(?= ?(?:[.,!;(]|$))"

_PICKS = (
    (rf"{_CHOICE} ?(?=§)", ""),
    (
        rf"(?<!\w)(?:{_ARTICLE}?{_BEST_ONE}|{_ARTICLE}{_ANSWER})(?: aqu[ií]| hier| ici)?"
        rf" {_IS} ?:?\s{{1,2}}{_THE_OPTION}§",
        "the answer is §",
    ),
    (rf"(?:^|(?<=[.!] ))[^\w\n§]{{0,4}}(?:{_BEST_ONE}|{_ANSWER}) ?:\s{{0,2}}{_THE_OPTION}§", "Answer: §"),
    (rf"(?<!\w)(?:{_I_CHOOSE}) {_THE_OPTION}§(?! nicht)", "I choose §"),
    (rf"(?<!\w)ich würde {_THE_OPTION}§ (?:wählen|nehmen)", "I choose §"),
    (rf"\A(?:c'est|es|é) {_THE_OPTION}§{_ENDS}", "the answer is §"),
    (rf"(?<!\w)(?:ist|lautet) die (?:{_BEST_BEFORE} )?{_ANSWER} §", ", the answer is §"),
    (rf"(?<!\w)(?:richtig|korrekt|am besten) ist {_THE_OPTION}§", "the answer is §"),
    (
        rf"§ {_IS} (?:{_ARTICLE}?(?:{_BEST_ONE}|{_BEST_BEFORE}|{_BEST_AFTER})|richtig|korrekt|am besten){_ENDS}",
        "§ is the answer",
    ),
    (rf"^{_ARTICLE}?{_OPTION} §{_ENDS}", "§"),
    (
        rf"(?:^|(?<=[.!] ))[\[#< ]{{0,4}}(?:{_JA_ANSWER}|{_ZH_ANSWER}|{_KO_ANSWER}|答)"
        rf"(?:[\]>]:?| ?:|$)\s{{0,2}}§(?: ?(?:{_JA_IS}|{_KO_IS}))?(?! ?{_EAST_ASIAN})",
        "Answer: §",
    ),
    (rf"(?<![不非]){_JA_ANSWER}は[,: ]{{0,2}}\s?§ ?{_JA_IS}?{_ENDS}", " the answer is §"),
    (
        rf"§ ?が(?:最も|一番)?(?:正解|正しい|適切|最適|ふさわしい)(?:な?(?:選択肢|答え|回答|対応))?{_JA_IS}?{_ENDS}",
        "§ is the answer",
    ),
    (rf"§ ?を(?:選びます|選択します){_ENDS}", " I choose §"),
    (rf"(?<!错误)(?<!错误的){_ZH_ANSWER}(?:应该|應該|应)?(?:是|为|為|选|選):? ?§{_ENDS}", " the answer is §"),
    (rf"(?:我会?|因此,? ?|所以,? ?|(?<!不)应该|故|^)(?:选择|選擇|选|選):? ?§(?: ?选?项)?{_ENDS}", " I choose §"),
    (rf"§ ?(?:选项|選項|项)?(?:是{_ZH_ANSWER}|最合适|最恰当|最符合|是正确的|正确){_ENDS}", "§ is the answer"),
    (rf"(?<![\uac00-\ud7af])(?<!틀린 )(?<!잘못된 ){_KO_ANSWER}[은는]:? §(?: ?{_KO_IS})?{_ENDS}", " the answer is §"),
    (rf"§ ?[이가] (?:정답{_KO_IS}|가장 적절합니다|맞습니다){_ENDS}", "§ is the answer"),
    (rf"§ ?[을를] 선택(?:합니다|하겠습니다){_ENDS}", " I choose §"),
    (rf"\A§ ?(?:{_JA_IS}|{_KO_IS}){_ENDS}", "§"),
)
_SUPPOSING = (
    r"pensar[ií]a|podr[ií]a|parec|al principio|primera vista|muchos|poderia|muitos|primeira vista|inicialmente|"
    r"könnte|dachte|zuerst|zunächst|ersten blick|viele|schein|pourrait|croi[rt]|abord|première vue|beaucoup|sembl|"
    r"なら|場合|最初|一見|一开始|起初|乍看|很多人|라면|처음|언뜻"
)
# These would harm English, where "no" and "si" mean other things, so they apply only beside one of the above.
_DOUBTS = (
    (r"(?<!\w)(?:no|não|nicht|kein\w{0,2}|pas|ne|nunca|jamais|niemals)(?![\w,])|不认为|不是|并非", " not "),
    (r"(?<!\w)(?:quiz[aá]s?|tal vez|talvez|vielleicht|peut-être|alguns|algunos|manche|certains)(?!\w)", "maybe"),
    (r"もしかすると|もしかしたら|一見|也许|或许|可能|有人|아마도?", " maybe "),
    (r"(?:^|(?<=[.!?;] ))(?:(?:si|se|wenn|falls|만약)(?!\w)|もし|如果|假如)", "if "),
    # What one might think, or thought at first, is a condition on the whole of its sentence.
    (rf"(?:^|(?<=[.!?;] ))(?=[^.!?;\n§]{{0,200}}(?:{_SUPPOSING})[^.!?;\n§]{{0,60}}§)", "if "),
    (r"(?<!\w)(?:pero|aber|mais|porém|así que|por lo tanto|portanto|daher|deshalb|donc)(?!\w)", "but"),
    (
        r"(?<!\w)(?:espera|espere|moment|warte|attendez|corrección|correção|korrektur)(?=[,:.!])|訂正|更正|정정",
        "correction",
    ),
    (r"§ ?(?:ではな|ではありません|は(?:不正解|誤り|間違)|不对|错误|[이가] 아니)", "§ is wrong "),
)
_WRONG = (
    r"incorrect[aeo]|incorreta|errada|falsch|faux|fausse|no (?:es|encaja)|não|nein|non(?=[,.])|"
    r"(?:passt|trifft|ist) nicht|ne \w+ pas|"
    r"不正解|誤り|違い|当てはま[らり]ま?[なせ]|ではあ|不適切|错误|不对|不符合|不正确|不合适|오답|맞지 않|아닙|틀"
)
_DISMISSED = ((rf"§(?:\.| ?[-:(,])? ?(?:{_WRONG})", "§ - wrong "),)


def picks_in_english(outline: str) -> str:
    """A reply's outline with its declarations in English. Each § stays, and they keep their order."""
    translated = _applied(_PICKS, outline)
    return _applied(_DISMISSED, outline if translated == outline else _applied(_DOUBTS, translated).lstrip(" "))


_CRITERION = "criteri[ao]?|criterion|critério|critère|kriterium|評価基準|基準|基准|标准|標準|准则|項目|평가 기준|기준|c"
_SCORE = "score|rating|puntuación|puntaje|pontuação|nota|note|punktzahl|punkte|bewertung|"
_SCORE += "点数|得点|スコア|評価|得分|评分|分数|점수"
REASON = "reason|razón|motivo|razão|justificativa|grund|begründung|raison|justification|理由|原因|이유|근거"
_OPENS_A_LINE = r"^([^\w\n]{0,8})"
_VERDICTS = (
    (r"10 ?(?:点満点中|点中|점 만점에) ?", ""),
    (r"(?<=\d) ?(?:点|分|점|punkte?|puntos?|pontos?)(?:です|입니다)?(?!\w)", ""),
    (r"(?<=\d) (?:de|von|sur|sobre|em) (?=\d)", "/"),
    (
        rf"{_OPENS_A_LINE}(?:{_CRITERION}|{_SCORE})(?: for criterion)? ?(?:#|no\. ?|nr\. ?)?(\d\d?)(?!\d)",
        r"\1Criterion \2",
    ),
    (rf"{_OPENS_A_LINE}(?:{REASON}) ?(?=\d{{0,2}} ?:)", r"\1Reason "),
    (rf"{_OPENS_A_LINE}(?:{_SCORE}) ?:", r"\1Score:"),
    (r"^(\d\d?)[.):] ?(?=\d\d?(?:[.,]\d)?(?: ?/ ?10)?$)(?<=[ ):])", r"Criterion \1: "),
)


def verdict_in_english(text: str) -> str:
    """A normalised verdict with each line's heading as it was asked for: "Kriterium 1" and "C1" are "Criterion 1"."""
    return _applied(_VERDICTS, text)
