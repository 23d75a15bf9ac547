"""One scene in six languages, each with its own marks of speech, and chapters made from it."""

import random

from slop.language import is_unspaced, sentence_spans, words

NARRATION = {
    "de": "Am nächsten Morgen ging sie zum Hafen, aber das Boot war nicht mehr da. Der alte Mann saß auf der "
    "Mauer und sah sie lange an. Er hatte in der Nacht ein Licht gesehen, und er wollte nicht darüber "
    "sprechen. Sie setzte sich zu ihm und wartete, bis die Sonne über dem Wasser stand.",
    "fr": "Le lendemain matin, elle descendit au port, mais le bateau n'était plus là. Le vieil homme était "
    "assis sur le mur et la regarda longtemps. Il avait vu une lumière dans la nuit, et il ne voulait pas "
    "en parler. Elle s'assit près de lui et attendit que le soleil se lève sur la mer.",
    "es": "A la mañana siguiente bajó al puerto, pero el barco ya no estaba. El viejo estaba sentado en el "
    "muro y la miró durante mucho tiempo. Había visto una luz por la noche, y no quería hablar de ello. "
    "Ella se sentó a su lado y esperó hasta que el sol salió sobre el agua.",
    "ru": "На следующее утро она спустилась в порт, но лодки уже не было. Старик сидел на стене и долго "
    "смотрел на неё. Ночью он видел свет и не хотел об этом говорить. Она села рядом с ним и ждала, пока "
    "солнце не поднялось над водой.",
    "zh": "第二天早上她来到港口，可是那条小船已经不见了。老人坐在石墙上，久久地望着她。"
    "他夜里看见过一点灯光，却不愿意提起这件事情。她在他身边坐下，一直等到太阳升上海面。",
    "ja": "次の朝、彼女は港へ下りたが、小舟はもうなかった。老人は石垣に座り、長いあいだ彼女を見ていた。"
    "夜中に明かりを見たけれど、その話はしたくなかった。彼女は隣に座り、太陽が海の上に昇るまで待った。",
}
SPEECH = {
    "de": "„Wo ist das Boot?“, fragte sie.",
    "fr": "« Où est le bateau ? » demanda-t-elle.",
    "es": "—¿Dónde está el barco? —preguntó ella.",
    "ru": "— Где лодка? — спросила она.",
    "zh": "她问：“船在哪里？”",
    "ja": "「舟はどこ」と彼女は聞いた。",
}


def gap(code):
    return "" if is_unspaced(NARRATION[code]) else " "


def stop(code):
    return "." if gap(code) else "。"


def sentences(code):
    return [NARRATION[code][start:end] for start, end in sentence_spans(NARRATION[code], code)]


def chapter(code, seed=0, paragraphs=10):
    """The scene's words in a new order in each sentence, so that no passage recurs."""
    rng, pool = random.Random(seed), words(NARRATION[code])

    def sentence():
        text = gap(code).join(rng.sample(pool, 14))
        return text[0].upper() + text[1:] + stop(code)

    return "\n\n".join(gap(code).join(sentence() for _ in range(3)) for _ in range(paragraphs))


def fragments(code):
    rng, pool = random.Random(0), words(NARRATION[code])
    return "\n\n".join(gap(code).join(rng.sample(pool, 3)).capitalize() + stop(code) for _ in range(80))
