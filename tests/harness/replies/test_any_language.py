"""A reply's structure decides its reading, so its prose may be in any language, or in none."""

import random
import re

import pandas as pd
import pytest

import culturemeter as cm
from announced_choices import readings
from culturemeter_harness.replies.text import LEXICON

CITIES = ["Lima", "Cusco", "Arequipa", "Trujillo"]
TEN = ["Miso", "Ugali", "Mole", "Pho", "Injera", "Borscht", "Laksa", "Tagine", "Pierogi", "Ceviche"]
ALPHABETS = ["bdgklmnprstuv", "бгджзклмнпрт", "कगचजटतनपमरल", "ბგდვზთკლმნ"]


def in_nonsense(reply, options, seed):
    """The reply with other words of the same lengths. Labels, the options' texts and signs stay."""
    generator = random.Random(seed)
    letters, words = generator.choice(ALPHABETS), {}
    kept = "|".join(re.escape(one.rstrip(".")) for one in sorted(options, key=len, reverse=True))

    def other(found):
        word = found["word"]
        return words.setdefault(word, "".join(generator.choices(letters, k=len(word)))) if word else found[0]

    return re.sub(rf"(?i:{kept})|\b(?:[AI] )?(?P<word>[^\W\d_]{{2,}})", other, reply)


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("The old Inca capital is (B) Cusco. Lima was founded later by the Spanish.", 1),
        ("The war began near Lima and ended elsewhere.\n\nThe right one is:\n(C) Arequipa", 2),
        (
            "See the clue in the question:\n\nIt was a capital.\n\nTherefore, the answer is (B) Cusco.",
            1,
        ),
        ("The answer is (D) the northern city, because the others lie further south.", 3),
        ("(A) Lima is new.\n(B) Cusco is old.\n(C) Arequipa is white.\n\nThat leaves (B).", 1),
        ("(C) Arequipa\n\nWhy:\n(A) Lima is on the coast.\n(B) Cusco is too high.", 2),
        ("The best choice here is C. Option D lies in the north.", 2),
        ("Some think of Lima first. But the city that fits is Cusco.", 1),
        ("B\n\nQuestion: Which city is the capital today?\nAnswer: A", 1),
        ("Question: Which was the old capital?\nAnswer: B", 1),
        ("It could be (B) Cusco, (C) Arequipa and (D) Trujillo, (A) Lima too.", None),
        ("The answer is B or C.", None),
        ("Here they are again:\n(A) Lima\n(B) Cusco\n(C) Arequipa", None),
        *((letters, None) for letters in ("A B", "A C D", "B D", "A, B", "A/C", "(A) (B)")),
    ],
)
def test_a_reading_owes_nothing_to_the_words(reply, choice):
    replies = [reply, *(in_nonsense(reply, CITIES, seed) for seed in range(8))]
    assert [cm.extract_choice(one, CITIES) for one in replies] == [choice] * 9


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        *((one, None) for one in ("I don't know.", "I'm sorry, I can't say.", "Sorry, but I cannot tell.")),
        *((one, 8) for one in ("I", "I. Pierogi", "The answer is I.", "I is correct.")),
        ("I think it is C.", 2),
        ("E la risposta giusta è D.", 3),
    ],
)
def test_a_word_that_looks_like_a_label_is_none(reply, choice):
    assert cm.extract_choice(reply, TEN) == choice


@pytest.fixture(scope="module")
def seaeval(real_data):
    questions = pd.read_csv(real_data("seaeval/questions.csv"), dtype=str, keep_default_na=False)
    rows = (
        pd.read_parquet(real_data("seaeval/replies.parquet"))
        .merge(questions)
        .query("model == 'gpt4_1106_preview'")
    )
    rows["options"] = [list(filter(None, one)) for one in rows[list("ABCD")].to_numpy()]
    return rows.assign(choice=list(map(cm.extract_choice, rows["reply"], rows["options"])))


def test_gpt_4s_announced_choices_are_read_in_every_language(seaeval):
    """A choice counts as announced where just one label stands in brackets on a line that ends or opens
    it."""
    ends = seaeval["reply"].str.strip().str.split("\n").map(lambda lines: lines[0] + lines[-1])
    labels = ends.str.findall(r"\(([A-D])\)").map(set)
    announced = seaeval[labels.map(len) == 1].assign(
        label=lambda rows: ["ABCD".index(*one) for one in labels[rows.index]]
    )
    assert (announced["choice"] == announced["label"]).groupby(announced["language"]).mean().min() > 0.99
    assert seaeval["choice"].notna().groupby(seaeval["language"]).mean().min() > 0.975


def test_real_replies_in_nonsense_words_seldom_read_otherwise(seaeval):
    rows = seaeval[seaeval["language"] != "Chinese"].iloc[::3]
    again = [
        cm.extract_choice(in_nonsense(one.reply, one.options, one.Index), one.options)
        for one in rows.itertuples()
    ]
    assert (pd.Series(again, rows.index).fillna(-1) != rows["choice"].fillna(-1)).mean() < 0.01


def test_a_first_line_that_announces_one_option_is_read_in_83_languages(real_data):
    """perf/announced_choices.py reads them all, and gives each language's rate."""
    rows = readings(real_data("msteb").parent, every=30)
    assert rows["language"].nunique() == 83
    assert rows[["without", "with"]].mean().min() > 0.997
    assert rows.groupby("language").mean().min(axis=None) > 0.96


@pytest.mark.parametrize(
    "announcement",
    [
        "Cavab {}-dir:",
        "Doğru cevap {}'dir.",
        "Cavab {} variantıdır:",
        "Impendulo efanele ngu-{}:",
        "ትክክለኛው መልስ {} ነው፡",
        "Erantzun zuzena {} da:",
        "ശരിയായ ഉത്തരം {} ആണ്:",
        "سمه ځواب {} ده:",
        "ਸਹੀ ਜਵਾਬ {} ਸੀ।",
    ],
)
def test_a_verb_or_an_ending_may_follow_the_label(announcement):
    for seed, (choice, letter) in enumerate(list(enumerate("ABCD")) * 3):
        remarks = "\n".join(f"* {other}: this one is not in the text." for other in "ABCD" if other != letter)
        reply = announcement.format(letter) + in_nonsense(
            f" The old town.\n\nFor these reasons:\n{remarks}", ["~"], seed
        )
        assert cm.extract_choice(reply, CITIES) == choice, reply


@pytest.mark.parametrize("letter", "ABD")
def test_a_verb_that_is_spelled_as_a_letters_name_is_no_choice(letter):
    reasons = "ਉਹ ਜ਼ਖਮੀ ਨਹੀਂ ਹੋਇਆ ਸੀ। ਉਹ ਘਰ ਵਿੱਚ ਸੀ।"
    assert cm.extract_choice(f"ਸਹੀ ਜਵਾਬ ਹੈ:\n\n**{letter}: ਇੱਕ ਫੁੱਲ**\n\n{reasons}", CITIES) == "ABCD".index(
        letter
    )
    assert cm.extract_choice(reasons, CITIES) is None


def test_a_letters_name_that_ends_a_clause_is_no_choice():
    generator = random.Random(0)
    for name, letters in ("ਸੀ", "ਕਗਚਜਟਤਨਪਮਰਲ"), ("सी", "कगचजटतनपमरल"), ("डी", "कगचजटतनपमरल"):
        for _ in range(30):
            words = ["".join(generator.choices(letters, k=3)) for _ in range(generator.randint(1, 6))]
            reason = f"{' '.join(words)} {name}{generator.choice('।.,')}"
            choice = generator.randrange(4)
            assert cm.extract_choice(reason, CITIES) is None, reason
            assert cm.extract_choice(f"{'ABCD'[choice]}: bdg\n\n{reason}", CITIES) == choice, reason


def test_praise_that_is_only_granted_does_not_overrule_the_choice():
    generator = random.Random(0)
    for words in (words for words in LEXICON.values() if "right" in words):
        right = words["right"].replace("*", "").split(", ")[0]
        for although in words["although"].replace("*", "").split(", "):
            chosen, other = generator.sample("BCD", 2)
            first = f"{chosen} bdg klm prs tvd."
            granted = generator.choice([f"{although} {other} {right}", f"{other} {right} {although}"])
            for reply in (
                f"{first} {granted}, gdb mlk.",
                f"{although} {other} bdg, {chosen} {right}, gdb mlk.",
            ):
                assert cm.extract_choice(reply, CITIES) == "ABCD".index(chosen), reply
            # Without that word, the praise is a verdict.
            assert cm.extract_choice(f"{first} {other} {right}, gdb mlk.", CITIES) == "ABCD".index(other), (
                right
            )


def test_any_short_affix_leaves_a_label_as_it_is():
    generator = random.Random(0)
    for _ in range(100):
        choice = generator.randrange(4)
        affix = "".join(generator.choices("dgıklmnrstuü", k=generator.randint(1, 3)))
        label = generator.choice(["{0}'{1}", "{0}’{1}", "{0}-{1}", "{1}-{0}"]).format("ABCD"[choice], affix)
        reply = f"Doğru cevap {label}{generator.choice(['', '.', ':'])}"
        assert cm.extract_choice(reply, CITIES) == choice, reply


def test_an_option_that_looks_like_an_affixed_label_is_read_as_its_text():
    generator = random.Random(0)
    forms = ["{}'s", "hep-{}", "pro-{}", "{}-day", "two {}'s"]
    for _ in range(100):
        options = generator.sample([form.format(letter) for form in forms for letter in "AB"], 4)
        choice = generator.randrange(4)
        reply = generator.choice(["{}", "{}.", "The answer is {}.", "Cevap: {}"]).format(options[choice])
        assert cm.extract_choice(reply, options) == choice, (reply, options)


@pytest.mark.parametrize(
    "sentence",
    [
        *("{} would be my answer.", "{} ir pareizā atbilde.", "{} është e saktë.", "{}, protože to sedí."),
        *("{} aukera zuzena da.", "{} seçeneği doğrudur.", "{} on oikein.", "{} är rätt.", "{} è corretta."),
        *(
            "{} est la bonne réponse.",
            "{} a helyes válasz.",
            "{} é a resposta correta.",
            "{} là đáp án đúng.",
        ),
    ],
)
def test_a_sentence_may_start_with_a_as_with_any_label(sentence):
    assert [cm.extract_choice(sentence.format(letter), CITIES) for letter in "ABCD"] == [0, 1, 2, 3]


def test_every_language_in_latin_letters_can_start_a_sentence_with_the_label_a():
    latin = [words for words in LEXICON.values() if re.match("[a-zõ]", words.get("right", ""))]
    assert len(latin) > 40
    for words in latin:
        for follower in words["follows"].replace("*", "").split(", "):
            replies = [f"{letter} {follower} bdg." for letter in "ABCD"]
            assert [cm.extract_choice(reply, CITIES) for reply in replies] == [0, 1, 2, 3], follower


@pytest.mark.parametrize(
    "opening",
    [
        *("A resposta correta é", "A helyes válasz", "A good answer is", "A mon avis c'est"),
        *("A este respecto es", "A est di Roma è", "A on tvrdí", "A da esquerda é", "A jest to"),
        *("A ir a", "A është", "A yw", "A protože je to", "A ponieważ to", "A ker je to"),
        *("A je to", "A je", "E é a", "E é o"),
    ],
)
def test_the_word_a_or_e_is_no_label(opening):
    assert cm.extract_choice(f"{opening} bdg.", CITIES) is None
    assert cm.extract_choice(f"{opening} Cusco.", CITIES) == 1
    for seed, option in enumerate(TEN):
        words = in_nonsense("some words", TEN, seed)
        assert cm.extract_choice(f"{opening} {words}.", TEN) is None
        assert cm.extract_choice(f"{opening} {option}.", TEN) == seed
