"""Picks and verdicts in other languages. The replies are model-written and model-labelled."""

import pytest

from eqdash.parsing.choice import read_choice
from eqdash.tasks.rubric import judging
from eqdash.tasks.rubric.item import RubricItem

OPTIONS = {"A": "Relieved", "B": "Uneasy", "C": "Proud", "D": "Bored", "E": "Cross"}
PLAIN = """La respuesta correcta es B.
La mejor opción es la B, porque sigue esperando.
**Respuesta:** B
La opción B es la más adecuada.
Elijo la opción B.
A no encaja, pero la respuesta es B.
Opción B.
Die richtige Antwort ist B.
Antwort: (B)
Die Antwort lautet B, da sie noch wartet.
Sie wartet noch. Daher ist die richtige Antwort B.
B ist die beste Antwort.
Ich wähle Option B.
La bonne réponse est B.
Réponse : B
La réponse la plus appropriée est l'option B.
Je choisis la réponse B.
A resposta correta é B.
A melhor opção é a B, pois ela e o gato esperam.
Resposta: letra B
答案是B。她还在等消息。
答案：B
正确答案是选项B。
我选择B。
B是最佳答案。
Bです。まだ連絡を待っているからです。
【回答】B
回答：Ｂ
正解は「B」です。
答えはBだと思います。
最も適切な選択肢はBです。Aさんはまだ待っています。
選択肢Bが最も適切です。
Aは不正解です。正解はBです。
정답은 B입니다.
정답: B
B입니다. 아직 기다리고 있기 때문입니다.
가장 적절한 답은 (B)입니다.
B가 정답입니다.
B번입니다.
Me quedo con la B.
Ich würde B wählen.
J'opterais pour la réponse B.
C'est la B.
A alternativa correta é a **B**.
应该选择B项。
故选：B。"""
NO_PICK = """Muchos pensarían que la respuesta es A, pero en realidad es la B.
Man könnte meinen, die Antwort ist A. Tatsächlich passt aber B besser.
Zuerst dachte ich, A ist richtig.
On pourrait croire que la réponse est A, mais c'est B.
A. Relieved: 맞지 않습니다.
A. Relieved：不符合。
A. Relieved：当てはまりません。
La respuesta no es B.
La respuesta correcta es B o C.
La respuesta es B y D.
La respuesta incorrecta es B.
Quizás la respuesta es B.
Si estuviera sola, la respuesta sería B.
No creo que la respuesta es B.
B no es la correcta.
La respuesta es B. La respuesta es C.
B: incorrecta
Die Antwort ist nicht B.
Die Antwort ist B oder C.
Die falsche Antwort ist B.
Ich wähle B nicht.
B ist nicht richtig.
La réponse n'est pas B.
La mauvaise réponse est B.
La réponse est B ou C.
A resposta é B e C.
A resposta errada é B.
答案不是B。
答案是B或C。
错误答案是B。
如果她不在乎，答案是D。
答案是B吗？
Bではありません。
正解はBではありません。
不正解はBです。
答えはBかCです。
正解はBとCです。
Bは不正解です。
Aさんはまだ待っています。
もし連絡が来たなら、答えはAです。
Bですか？
정답은 B가 아닙니다.
오답은 B입니다.
정답은 B 또는 C입니다."""


@pytest.mark.parametrize("reply", PLAIN.splitlines())
def test_a_plain_pick_is_read(reply):
    assert read_choice(reply, OPTIONS) == "B"


@pytest.mark.parametrize("reply", [reply for reply in PLAIN.splitlines() if "B" in reply and "Aは" not in reply])
def test_a_plain_pick_of_a_is_read_though_that_is_a_word_too(reply):
    assert read_choice(reply.replace("B", "A"), OPTIONS) == "A"


@pytest.mark.parametrize("reply", NO_PICK.splitlines())
def test_a_denial_a_doubt_or_two_picks_is_not_read(reply):
    assert read_choice(reply, OPTIONS) is None


@pytest.mark.parametrize("reply", ["正解は2です。", "答えは2番です。", "정답은 2번입니다.", "Die Antwort ist 2."])
def test_a_numbered_option_is_read(reply):
    assert read_choice(reply, {"1": "安心", "2": "不安", "3": "誇り"}) == "2"


def verdict(text, criteria=("Warm", "Clear")):
    item = RubricItem(id="a", messages=[{"role": "user", "content": "Hi"}], rubric=list(criteria))
    reading = judging.read(item, text)[0]
    return reading and list(reading.values())


@pytest.mark.parametrize(
    "line",
    [
        "Razón {n}: Nombra 2 cosas.\nCriterio {n}: {score}",
        "**Kriterium {n}:** {score} von 10",
        "Raison {n} : Bien.\nCritère {n} : {score} sur 10",
        "Critério {n}: {score} pontos",
        "理由{n}：很好。\n标准{n}：{score}分",
        "理由{n}：良い。\n基準{n}：{score}点",
        "이유 {n}: 좋다.\n기준 {n}: {score}점",
        "Reason {n}: Fine.\nScore {n}: {score}",
        "Criteria #{n}: {score}/10",
        "C{n}: {score}",
        "{n}. {score}/10",
        "Criterion {n}: I would give it a {score}.",
        "Kriterium {n}: Wärme\nBewertung: {score}",
    ],
)
def test_a_verdict_that_is_translated_or_strays_a_little_is_read(line):
    assert verdict("\n".join(line.format(n=n, score=score) for n, score in ((1, 8), (2, 6)))) == [8, 6]


@pytest.mark.parametrize(
    "text",
    [
        "Kriterium 1: 8",
        "Kriterium 1: 4 von 5\nKriterium 2: 3 von 5",
        "基準1：80点\n基準2：60点",
        "Criterion 1: On a scale of 1 to 5, I give 4\nCriterion 2: On a scale of 1 to 5, I give 3",
        "1.8\n2.6",
        "Score: 8",
    ],
)
def test_a_verdict_that_is_partial_or_on_another_scale_is_not_read(text):
    assert verdict(text) is None


def test_a_bare_score_is_read_where_there_is_one_criterion():
    assert verdict("Reason: It is warm.\nScore: 8", ["Warm"]) == [8]


def test_a_translated_reason_is_found():
    assert judging.reasons("Grund 1: Warm.\nKriterium 1: 8\n理由2：良い。", 2) == ["Warm.", "良い。"]
