import html.parser
import json

import numpy as np
import pytest

import nli_zoo
from nli_zoo import Pairs
from nli_zoo.evaluation import write_report
from tests.helpers import small_model

SCRIPT = "<script>alert(1)</script>"


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data.strip())

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]

    def assert_inert(self):
        assert not {"script", "img", "link"} & {tag for tag, _ in self.tags}
        assert not {"src", "onerror"} & {
            name for _, found in self.tags for name in found
        }


def test_f7_the_report_keeps_text_as_text_and_leads_with_the_surest_mistake(tmp_path):
    labels = [SCRIPT, "plain"]
    model = small_model("bow", labels=labels)
    premises = [f'{SCRIPT} "word{n}"' for n in range(6)]
    answers = model.classify(premises, "<img src=x onerror=y>")
    wrong = [labels[each.label == SCRIPT] for each in answers]
    columns = {SCRIPT: [SCRIPT, "b"] * 3}
    pairs = Pairs(
        premises, "<img src=x onerror=y>", wrong, columns=columns, source=SCRIPT
    )
    logs = dict.fromkeys(["accuracy", "val_accuracy", "loss", "val_loss"], 0.5)
    (tmp_path / "metrics.json").write_text(json.dumps({"history": [logs] * 2}))
    write_report(nli_zoo.evaluate(model, pairs), tmp_path / "report.html", run=tmp_path)

    page = Page((tmp_path / "report.html").read_text("utf-8"))
    page.assert_inert()
    assert {"0.0% accuracy", f"By {SCRIPT}"} <= set(page.text)
    assert len(page.all("svg")) == 3
    order = np.argsort([-max(each.probabilities.values()) for each in answers])
    assert [text for text in page.text if text in premises] == [
        premises[i] for i in order
    ]


@pytest.mark.parametrize(
    ("name", "options", "heat_maps"),
    [
        ("tbcnn_align", {"trees": "collapsed"}, 2),
        ("attention_lstm", {}, 1),
        ("lexicalized_features", {}, 0),
    ],
)
def test_f7_an_explanation_draws_both_trees_and_any_attention(name, options, heat_maps):
    model = small_model(name, labels=[SCRIPT, "plain"], **options)
    found = nli_zoo.explain(model, f"A dog & a cat sit on {SCRIPT}.", "Pets sit.")
    page = Page(found.to_html())
    page.assert_inert()
    assert (len(page.all("svg")), len(page.all("table"))) == (2, heat_maps)
    words = found.premise.words + found.hypothesis.words
    assert len(page.all("rect")) == len(words)
    assert {*words, "nsubj"} <= set(page.text)
    assert Page(Page(found._repr_html_()).all("iframe")[0]["srcdoc"]).text == page.text


def test_the_word_that_decides_counts_most():
    nouns = ["dog", "cat", "man", "boy", "girl", "fox", "bird", "cow"]
    hypotheses = [
        f"A {noun} {word} runs" for noun in nouns for word in ("never", "often")
    ]
    pairs = Pairs("Someone runs", hypotheses, ["no", "yes"] * 8)
    model = nli_zoo.build("bow", labels=["yes", "no"], vocabulary=pairs, vectors=None)
    model.fit(model.dataset(pairs, shuffle=True, batch_size=4), epochs=10, verbose=0)
    found = nli_zoo.explain(model, "Someone runs", "A fox never runs")
    assert found.prediction.label == "no"
    assert np.argmax(found.premise.importance + found.hypothesis.importance) == 4
    with pytest.raises(ValueError, match="premise has 201 tokens"):
        nli_zoo.explain(model, "a " * 201, "b")
