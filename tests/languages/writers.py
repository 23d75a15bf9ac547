"""A stand-in's writer that keeps to the language and the length that it is asked for."""

import random
import re

from tests.support.server import default_reply, is_judging

_PARTS = {
    "zh": """老周|阿秀|摆渡的人|她的姑妈|账房先生|邻家的孩子|卖豆腐的|新来的老师|船老大|二叔
        天亮以前|那年冬天|吃过晚饭|退潮的时候|第二天一早|赶集那天|雨停以后|过了正午|临走之前
        在磨坊后面|在桥底下|在车站门口|在灶台旁边|在果园里|在码头上|在祠堂外头|在阁楼上|在河滩上
        修好了|藏起了|卖掉了|找到了|借走了|弄丢了|数了数|擦干净了|捡回了|烧掉了|送来了
        一本账簿|半截绳子|那把水壶|两张车票|一件棉袄|家里的梯子|一封旧信|几只竹篮|后门的钥匙|一盏油灯""",
    "de": """Am Morgen|In jenem Winter|Nach dem Essen|Bei Ebbe|Am Dienstag|Wenig später|Vor dem Fest
        trug|zählte|flickte|versteckte|verkaufte|fand|verlor|bemalte|suchte|holte
        der Fährmann|ihre Tante|der Schreiber|ein Nachbar|das Mädchen|die Wirtin|sein Bruder
        das alte Seil|den Kessel|einen Mantel|die Leiter|ihren Brief|den Korb|eine Lampe|die Karte
        hinter der Mühle|unter der Brücke|vor dem Bahnhof|in der Küche|neben der Schule|im Hafen""",
}
"""A sentence takes one choice from each line."""


def story_in(code, length, seed=0):
    """About so many words or characters, with some speech."""
    rng, paragraphs, size = random.Random(seed), [], 0
    parts = [line.strip().split("|") for line in _PARTS[code].splitlines()]
    while size < length:
        sentences = [[rng.choice(part) for part in parts] for _ in range(4)]
        if code == "zh":
            first, *rest = ("".join(one) + "。" for one in sentences)
            paragraphs.append(f"“{first}”{''.join(rest)}")
        else:
            first, *rest = (" ".join(one) + "." for one in sentences)
            paragraphs.append(f"„{first}“ {' '.join(rest)}")
        size += len(paragraphs[-1]) - 6 if code == "zh" else len(paragraphs[-1].split())
    return "\n\n".join(paragraphs)


def obedient(request):
    prompt = request.prompt
    code = "de" if "Write in German" in prompt else "zh" if re.search("[的字]|Chinese", prompt) else None
    if not code or is_judging(request):
        return default_reply(request)
    length = re.search(r"(\d+)(?:字| words| Chinese characters)", prompt)
    return story_in(code, int(length[1]) if length else 200, f"{request.model}{request.messages}")
