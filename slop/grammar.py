"""Just enough English grammar, on lower-case words, to tell a phrase from a clause."""

from itertools import pairwise


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PERSONAL = word_set("i you he she we they")
SUBJECTS = PERSONAL | {"it", "there"}
BE = word_set("am is are was were be been being")
DO = word_set("do does did")
HAVE = word_set("have has had")
MODALS = word_set("can ca could will wo would shall should may might must need dare dared")
AUXILIARIES = (BE - {"be", "been", "being"}) | DO | HAVE | (MODALS - {"need", "dare"}) | {"cannot"}
INDEFINITE = word_set("a an something someone somewhere another")
DETERMINERS = INDEFINITE | word_set("the my your his her its our their this these those some any one")
_BEFORE_NO_VERB = (DETERMINERS - word_set("this these those something someone")) | {"to", "be"}
PREPOSITIONS = word_set(
    "about across against along among around as at because behind beneath between by despite due for from in "
    "inside into like of on onto out over through to toward towards under upon via with within"
)
# Words that open a subordinate or relative clause, whose verb says nothing about the phrase before it.
SUBORDINATORS = word_set(
    "if when whenever while though although since unless until once after before whether whatever"
)
RELATIVES = word_set("that which who whom whose where why how what because as than way")
# "Not just X" promises that more is coming.
LIMITERS = word_set("just merely simply solely purely only")
ADVERBS = LIMITERS | word_set(
    "really actually truly exactly quite even necessarily entirely primarily always ever also now still "
    "certainly clearly definitely however therefore thus often perhaps probably rather instead already"
)
_PAST_TENSES = dict(
    pair.split(":")
    for pair in word_set(
        "ate:eat became:become began:begin bent:bend blew:blow bore:bear bought:buy broke:break "
        "built:build came:come caught:catch chose:choose clung:cling crept:creep drank:drink drew:draw "
        "drove:drive dug:dig fed:feed fell:fall felt:feel fled:flee flew:fly forgot:forget fought:fight "
        "found:find froze:freeze gave:give got:get grew:grow had:have has:have heard:hear held:hold hid:hide "
        "hung:hang kept:keep knew:know lay:lie led:lead left:leave lost:lose made:make meant:mean met:meet "
        "paid:pay ran:run rang:ring rode:ride rose:rise said:say sang:sing sank:sink sat:sit saw:see "
        "sent:send shone:shine shook:shake slept:sleep slid:slide sold:sell sought:seek spent:spend "
        "spoke:speak stole:steal stood:stand struck:strike swam:swim swept:sweep taught:teach thought:think "
        "threw:throw told:tell took:take tore:tear understood:understand went:go wept:weep woke:wake won:win "
        "wore:wear wrote:write did:do does:do goes:go brought:bring"
    )
)
_PRESENT_TENSES = word_set(
    "seems remains feels knows says makes takes gives comes goes keeps gets means looks becomes tells "
    "wants needs requires offers provides suggests helps lets let holds shows"
)


def is_past(word: str) -> bool:
    return word in _PAST_TENSES or (len(word) > 4 and word.endswith("ed") and not word.endswith("eed"))


def is_gerund(word: str) -> bool:
    return len(word) > 4 and word.endswith("ing") and not word.endswith("thing")


def is_subject(word: str) -> bool:
    return word.partition("'")[0] in SUBJECTS or word in {"that's", "let's", "what's", "here's"}


def same_verb(base: str, inflected: str) -> bool:
    stem = base.removesuffix("e")
    endings = (base, base + "s", base + "es", stem + "ed", base + base[-1] + "ed")
    return (
        inflected in endings
        or _PAST_TENSES.get(inflected) == base
        or inflected in (base[:-1] + "ies", base[:-1] + "ied")
    )


def without_adverbs(words: list[str]) -> list[str]:
    """Drop leading adverbs, but never the last word."""
    if not words or words[0] not in ADVERBS:
        return words
    at = 0
    while at < len(words) - 1 and words[at] in ADVERBS:
        at += 1
    return words[at:]


def is_clause(words: list[str]) -> bool:
    """Whether these words have a subject and verb of their own, rather than being a phrase."""
    if is_subject(words[0]):
        return True
    indefinite = words[0] in INDEFINITE
    for at, (before, word) in enumerate(pairwise(words), 1):
        if is_subject(word) and word not in ("it", "you", "there"):
            # "at last he left" is a clause; "the house he left" is not.
            return words[0] in PREPOSITIONS and not any(w in DETERMINERS for w in words[:at])
        if word in RELATIVES or word in SUBORDINATORS:
            return False
        if before in _BEFORE_NO_VERB:
            continue
        if word in AUXILIARIES or word.endswith("n't"):
            return True
        if (is_past(word) or word in _PRESENT_TENSES) and before not in PREPOSITIONS and before != "and":
            after = words[at + 1] if at + 1 < len(words) else ""
            # "a door carved from ice" and "a slow measured step" have participles, not verbs.
            if after in DETERMINERS or not (indefinite or after in ("by", "of")):
                return True
    return False
