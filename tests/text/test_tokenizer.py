import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo.text import Vocabulary, tokenize
from nli_zoo.text.tokenizer import is_blank, spaced_words

# Model-written.
TRICKY = [
    "The dog's owner doesn't think they'll win, but I'm sure we've a chance.",
    'A sign (red-and-white) reads "No parking!" near St. Anne\'s.',
    "Mr. Ode paid $4.50, or 20% less, for 3,000 pins at 5pm.",
    "A 6-year-old in a t-shirt runs 5km... then stops; why?",
    "Two kids' kites fly in the U.S. and/or Peru.",
    "She cannot go, he wont stay, and theyre gonna sulk.",
    "Cats,dogs and a man/woman team sit.They score 3-2.",
    "The players 'warm up' in 1990s kit #7 & sing: la-la-la.",
    "He does n't like the dog 's bowl .",
]


def test_agrees_with_spacy(sample):
    texts = TRICKY + sample.test.texts
    english = spacy.blank("en")
    assert spaced_words(texts) == [" ".join(w.text for w in english(t)) for t in texts]


@pytest.mark.parametrize("gap", ["  ", "\t", "\n", "\r\n", "\xa0", "\u2003", "\u200b "])
def test_t2_any_white_space_is_one_gap(gap):
    assert spaced_words([f"{gap}A{gap}dog barks.{gap}"]) == ["A dog barks ."]


def test_t3_quotes_emoji_and_soft_hyphens():
    texts = ["don’t “go”", "wow🙂🙂", "[UNK]", "sta\xadtues"]
    assert spaced_words(texts) == ['do n\'t " go "', "wow 🙂 🙂", "[ UNK ]", "statues"]


@given(st.lists(st.text("aAn't.,-1 \t\xa0(é🙂$"), min_size=1, max_size=4))
def test_loses_no_character_and_ignores_batch_mates(texts):
    together = spaced_words(texts)
    assert together == [spaced_words([text])[0] for text in texts]
    assert [each.replace(" ", "") for each in together] == [
        "".join(t.split()) for t in texts
    ]
    assert is_blank(texts).numpy().tolist() == [not each for each in together]


@given(st.lists(st.text(), max_size=4))
def test_every_token_of_any_text_is_in_its_vocabulary(texts):
    vocabulary = Vocabulary.from_texts(texts)
    revived = Vocabulary(" ".join(vocabulary.words).split())
    ids = revived.lookup(tokenize(texts).values).numpy()
    assert set(ids) == set(range(1, len(vocabulary) + 1))


def test_vocabulary_orders_by_count_and_then_alphabet():
    assert Vocabulary.from_texts(["c b Z", "z A"]).words == ("z", "a", "b", "c")


@pytest.mark.parametrize("words", [["a", "a"], ["Dog"], ["hot dog"], [""]])
def test_vocabulary_refuses_words_that_could_never_be_found(words):
    with pytest.raises(ValueError, match="distinct, in lower case"):
        Vocabulary(words)
