"""Replies as chat and reasoning models write them. The right values are model-labelled."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from stepcot import StepcotError, answer_key
from stepcot.core.nodes import node_dict, read_tree
from stepcot.core.tree import Score, Tree
from stepcot.data.options import ReadOptions
from stepcot.data.replies import read_replies
from stepcot.search.select import readable
from stepcot.text.grading import ambiguity, is_right
from stepcot.text.prose import read_chain, settle_conclusion, split_steps, without_thinking
from stepcot.verify.witnesses.sums import check_step

FRUIT = ["apple", "pear", "plum", "fig"]
CASES = [
    json.loads(line)
    for file in sorted((Path(__file__).parent / "samples").glob("reading-*.jsonl"))
    for line in file.read_text("utf-8").splitlines()
]


def audited(reasoning, choices=()):
    answer = settle_conclusion(read_chain(reasoning), choices)[-1].answer
    return answer and readable(answer, choices)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("kind", "pair"))
def test_case(case, tmp_path):
    choices = case.get("choices")
    if "row" in case:
        (file := tmp_path / "rows.jsonl").write_text(json.dumps(case["row"]))
        (item,), _ = read_replies(file, ReadOptions(images=False))
        assert case.get("a_step_has", "") in " ".join(split_steps(item.reasoning))
        answer = audited(item.reasoning, item.choices)
        assert is_right(answer, item.answers, item.choices) is case["right"]
    elif "flagged" in case:
        finding = check_step(read_chain([case["step"]]))
        assert finding.against is case["flagged"]
    elif "reasoning" in case and "truth" in case:
        assert is_right(audited(case["reasoning"]), [case["truth"]]) is case["right"]
    elif "key" in case:
        assert answer_key(case["text"], choices) == case["key"]
        assert answer_key(audited(case["text"], choices), choices) == case["key"]
    elif "same_key" in case:
        a, b = (answer_key(case[side], choices) for side in "ab")
        assert (a is not None and a == b) is case["same_key"]
    elif "answer" in case:
        assert (
            audited(case["reasoning"]) == case["answer"]
            or "kind" in case
            and (answer_key(audited(case["reasoning"])) == case["answer"])
        )
    elif "steps" in case:
        assert len(read_chain(case["reasoning"])) in case["steps"]
    elif "right" in case:
        assert is_right(case["given"], [case["truth"]], (), case["tolerance"]) is case["right"]
    else:
        assert split_steps(case["reasoning"]) == [case["keeps_the_value_of"]]


TWELVE = [
    # Tags, boxes and thinking
    "<think>The answer is 9.</think><answer>12</answer>",
    "The answer is 9, maybe.\n</think>\n\n12",
    "<think>\\boxed{9}</think>\nThere are 12 cubes.",
    "◁think▷Answer: 9◁/think▷12",
    "[THINK]Answer: 9[/THINK]**12**",
    "<|channel|>analysis<|message|>Answer: 9<|end|><|start|>assistant<|channel|>final<|message|>12",
    "<think>9?</think><answer>Two rows of 6 give <|begin_of_box|>12<|end_of_box|> eggs.</answer>",
    "<answer>\nEach row has 6 eggs, and there are 2 rows.\n2 × 6 = 12\nSo there are 12.\n</answer>",
    "<answer> $12$ </answer>",
    "<ANSWER>12</ANSWER>",
    "<think>hm</think><answer>12",
    "<SUMMARY>I count 2 rows.</SUMMARY><REASONING>6 and 6.</REASONING><CONCLUSION>12</CONCLUSION>",
    '```json\n{"reasoning": "Two rows hold 6 each.", "answer": 12}\n```',
    "So \\fbox{12} remain of the 20.",
    "$$\n\\boxed{\\textbf{12}}\n$$",
    "**Final Answer**\n\n\\[ \\boxed{12} \\]",
    "\\boxed{\\boxed{12}}",
    "\\[\n\\boxed{\n12\n}\n\\]",
    "\\boxed{x = 12}",
    "\\boxed{\\dfrac{24}{2}}",
    "First \\boxed{9}. That forgot a row, so it is \\boxed{12}.",
    "Final Answer: The final answer is $\\boxed{12}$. I hope it is correct.",
    "We get $\\boxed 12$ for 2 rows.",
    "It is \\boxed{12}. This answer is consistent with the 2 rows.",
    "12<|im_end|>\n<|im_start|>user\nAnswer: 3",
    # Units
    "\\boxed{12\\%}",
    "\\boxed{\\$12.00}",
    "\\boxed{12\\ \\mathrm{m/s^2}}",
    "\\boxed{12~\\text{kg}}",
    "The answer is $12^{\\circ}\\mathrm{C}$.",
    "The area is \\(12 \\, \\text{cm}^2\\).",
    "Answer: 12cm³",
    "Answer: 12 square units",
    "Answer: $1.2 \\times 10^{1}$ J",
    "Answer: a dozen",
    # Markers
    "6 + 6 = <<6+6=12>>12\n####12",
    "She has 6 + 6 pens. #### 12",
    "Add 6 and 6.\n#### 12\n\nQuestion: And 2 + 2?\n#### 4",
    "#### 1. Read\nThere are 6 and 6.\n#### 2. Add\nThat makes 12.",
    "Add 6 and 6.\n\n## ✅ Final Answer:\n\n> **12**",
    "Add 6 and 6.\n\n**Answer**\n- 12",
    "Add 6 and 6.\n\n**Answer**: 12",
    "Add 6 and 6.\n\n**Answer:**12",
    "Add 6 and 6. ANSWER: 12",
    "Add 6 and 6. Ans: 12",
    "Add 6 and 6. The answer is:\n\n12",
    'The answer to the question "How many are in 2 rows?" is 12.',
    "Of 9 and 12, the answer should be 12.",
    "With 2 rows, 12 is the correct answer.",
    "The answer is 9. Wait, I missed 3. The answer is 12.",
    "The answer is 12. If the answer is 9, a row would be short.",
    "**Answer:** There are **12** eggs in the 2 boxes.",
    "每行6个。所以答案为：**12**。",
    "每行6个，共2行。因此一共有12个。",
    "Hay 2 filas. La respuesta es 12.",
    # What follows the answer
    "The answer is 12. Let me know if you have 2 more questions!",
    "12\n\nI hope this answer is helpful! 😊",
    "12. Hope this helps!",
    "The answer is 12.\n\nWould you like me to explain step 2?",
    "The answer is 12. Question: What is 2 + 2? The answer is 4.",
    "Question: How many?\nAnswer: 12\nQuestion: How many legs?\nAnswer: 4",
    "Answer: 12\n\nHuman: And 3 more?\n\nAssistant: The answer is 15.",
    "12\n\nExplanation: there are 2 rows of 6.",
    "The answer is 12 because 2 rows hold 6 each.",
    "The answer is 12, which is 3 more than Peru.",
    "Answer: 12 (6 + 6)",
    "Answer: 12 students in grade 5",
    "The answer is 12.\n\nNote: 2 of them are hidden.",
    # Conclusions
    "There are 12 countries with a value above 50%.",
    "The number of bars that are less than 40 is 12.",
    "In 2019, the value was 12.",
    "The value was 12% in 2019.",
    "Based on the chart, Japan has 12 more medals than Peru.",
    "You counted 12 leaves. 12 teams have exactly 59 swimmers.",
    "Count the leaves. 12 teams scored at least 50 points.",
    "There are 12 eggs in the box. 6 are white, and the rest are brown.",
    "The difference is **12**. Japan has 43 and Peru has 31.",
    "The highest value is 12. It belongs to bar 3.",
    "There are 8 red balls. There are 4 blue balls. That makes 12.",
    "There are 8 red and 4 blue balls, for a total of 12.",
    "Japan is 43 and Peru is 31.\n43 - 31 = 12",
    "So, the difference between 43 and 31 is $12$.\n\nNote that 2 labels are blurred.",
    "Thus, the value in **2019** is **12**.",
    "Each costs $4.\n\n3 apples cost $12.",
    "2x = 24\n\nx = 12",
    "Sales increased by 12% from 2018 to 2019.",
    "It is not 9. Therefore, the perimeter of the triangle is approximately 12 cm.",
]


@pytest.mark.parametrize("reply", TWELVE)
def test_a_reply_and_its_audit_give_the_answer(reply):
    assert answer_key(reply) == "12"
    assert answer_key(audited(reply)) == "12"


PEAR = [
    *("B", "b", "(B)", "**B**", "B.", "[B]", "B) pear", "B: pear", "Option B", "'B'", "$B$"),
    "\\boxed{\\text{(B) pear}}",
    "\\boxed{\\textbf{B}}",
    "Answer: B, as A is too round",
    "Answer: B (not A)",
    "Answer: B — it is not round",
    "The answer is B as it narrows.",
    "The answer is B. A is too round.",
    "The answer is option B, not option C.",
    "The correct answer is:\n\n**B. pear**",
    "The correct choice is (B), since (A) and (C) are round.",
    "The most likely option is B.",
    "Therefore, option B is the correct answer.",
    "Option A is wrong. Option B is correct. Option C is wrong.",
    "A. apple: too round.\nB. pear: this matches.\nC. plum: not purple.\nD. fig: no.",
    "A. apple\nB. pear\nC. plum\n\nThe outline narrows, so it is a pear.",
    "B. pear\n\nAn apple would be rounder.",
    "B\n\nIt is not an apple.",
    "I would choose B.",
    "It is not an apple, so it must be a pear.",
    "The fruit is a pear, not an apple.",
    "The fruit is a pear. It narrows at the top, and has a long stalk.",
    "The fruit with the most seeds is the pear.",
    "The answer is the tall one. That is option B.",
    "A pear is shown.",
    "The answer is a pear because an apple is round.",
    "<think>The answer is A.</think>The answer is **B**.",
    "形状上窄下宽，故选B。",
    "答案：B",
    *("[[B]]", "【B】", "{'answer': 'B'}", "Answer B", "The answer is B given the outline."),
    "A. apple: no\nB. pear: yes\nC. plum: no\n\nB",
    "Answer: (B) pear\nWhich fruit is red?\nAnswer: (A) apple",
]


@pytest.mark.parametrize(
    "reply",
    [
        *("[ANSWER]14[/ANSWER]", "<final>14</final>", "Answer 14", "Answer: 14V", "Ответ: 14"),
        'Here it is:\n```json\n{"steps": ["20 - 6"], "final_answer": "14"}\n```',
        "| a | 20 |\n|---|---|\n| **Answer** | **14** |",
        "```python\nprint(20-6)\n```\nThe gap is 14.",
        "Answer: 14\n\n### Question 2\nCount the legs.\nThe answer is 4.",
        "Answer: 14\n\n[Question] How many legs?\n[Answer] 4",
        "Answer: 14\nHow many legs does a cat have?\nAnswer: 4",
        "Answer: 13\nHow many did I miss? One. So the answer is 14.",
        "The difference between 2010 and 2012 is 14 points.",
        "The chart shows that 14% of adults agree.",
        "Fourteen of the twenty bars exceed 30.",
        "25% of the 56 seats is 14.",
        "The answer is 14, not 15.",
        "The slope equals 28/2, or 14.",
        "So y is 14 when x is 5.",
        "Dividing 56 by 4 results in 14.",
        "This gives us a final answer of 14.",
        "The gap is 14. 😊 Hope that clears things up!",
        "The gap is 14.\nI can also plot this for you if you want.",
        "The gap is 14. Yeah, that seems right.",
    ],
)
def test_an_answer_among_other_numbers_questions_and_wrappers(reply):
    assert answer_key(reply) == answer_key(audited(reply)) == "14"


@pytest.mark.parametrize("reply", PEAR)
def test_a_reply_and_its_audit_pick_the_choice(reply):
    assert answer_key(reply, FRUIT) == "pear"
    assert audited(reply, FRUIT) == "pear"


@pytest.mark.parametrize(
    "reply",
    [
        *("A or B", "Answer: A, C", "The answer is B and C.", "It is not B.", "Answer: E"),
        "It is not a pear.",
        "A is too round.",
        "I cannot tell from the image.",
        "A. apple\nB. pear\nC. plum\nD. fig",
        "<think>The answer is B.",
    ],
)
def test_no_choice_is_made_up(reply):
    assert answer_key(reply, FRUIT) is None


@pytest.mark.parametrize(
    ("reply", "key"),
    [
        ("Yes, Japan is larger. Its bar reaches 43, and Peru's 12.", "yes"),
        ("Japan is 43. Peru is 12.\n\nSo, no, Peru is not larger.", "no"),
        ("**No.** Peru has 12.", "no"),
        ("Japan is 43. Peru is 12. Therefore, the country with the most medals is Japan.", "japan"),
        ("The tallest bar is **Japan**, with 43.", "japan"),
        ("Compare the 2 bars.\n#### Japan", "japan"),
        ("The answer is Japan, since 43 is more than 12.", "japan"),
        ("Answer: 1) Japan 2) Peru", "1 japan 2 peru"),
        ("Step 3", "step 3"),
        ("It takes 2 hours and 30 minutes.", "2 hours and 30 minutes"),
        ("The value is less than 5.", "less than 5"),
        ("Answer: Dem. Rep. Congo", "dem rep congo"),
        ("Sure! The train leaves at noon. Thus, the arrival time is 2:10 P.M.", "2:10 pm"),
    ],
)
def test_answers_in_words(reply, key):
    assert answer_key(reply) == answer_key(audited(reply)) == key


@pytest.mark.parametrize(
    "reasoning",
    [
        "<think>Japan is 43. The answer is 31.",
        "<think>Japan is 43. The answer is 31.</think>",
        "Japan is 43. Peru is 12.",
        "The bar for Japan is 43. The bar for Peru is 12.",
        "Let me look.",
        "I see a bar chart with several countries.",
        "The chart shows medals.",
        "Japan has 43 medals, and next I have to look at the",
        "I'm sorry, but I cannot read the labels in this image.",
        "Perception: Japan is 43.\nCalculation: 43 - 12 = 31",
    ],
)
def test_unfinished_reasoning_has_no_answer(reasoning):
    assert audited(reasoning) is None


def test_thinking_is_cut_from_a_reply():
    texts = ["<think>a</think> b", "a</think>b", "b<think>a</think>", "b <think>a", "b"]
    assert {without_thinking(text) for text in texts} == {"b"}
    assert without_thinking("<think>a") == ""


EQUAL = [
    ["√2/2", "\\frac{\\sqrt{2}}{2}", "1/√2", "sqrt(2)/2", "$\\dfrac{1}{\\sqrt 2}$"],
    ["2√2", "\\sqrt{8}", "2\\sqrt{2}\\text{ cm}", "The side is $2\\sqrt{2}$ units."],
    ["2π", "2 pi", "2\\pi", "2*pi", "\\boxed{2\\pi \\text{ cm}^2}"],
    ["π/2", "\\frac{\\pi}{2}", "\\frac{1}{2}\\pi"],
    ["2x + 1", "1+2x", "y = 2x + 1", "$2 \\cdot x + 1$"],
    ["x^2", "x²", "x^{2}", "x**2"],
    ["x ≥ 3", "x \\geq 3", "x>=3"],
    ["[0, 2)", "\\left[0,2\\right)", "x \\in [0, 2.0)"],
    ["1.6e-19", "1.6 × 10⁻¹⁹", "1.6\\times10^{-19}\\,\\text{C}", "16 * 10^(-20)"],
    ["100", "10²", "10^2"],
    ["36", "3 dozen"],
    ["1.5", "1\\frac{1}{2}", "1½", "\\tfrac32"],
    ["-0.5", "-\\frac{1}{2}", "\\frac{-1}{2}"],
]
DISTINCT = r"""2; 3; 5; 30; 102; √2; √3; -√2; 3√2; 2+√2; π; 2x; x; -x; x-1; x+1; x/2; 2/x; 1-x; x^3;
2^x; ∞; -∞; ±2; A; A+; A-; A'; C; C++; C#; 3:5; 5:3; 3×5; 3÷5; ↑; ↓; 2i; 30°N; 30°S; x > 3; x < 3;
x ≤ 3; x ≠ 3; (0, 2); [0, 2]; (0, 2]; (2, 0); (0, -2); x + y = 5; x - y = 5; x = 2, y = 3;
x = 3, y = 2; 5 squared; 3 tenths; 5 lakh; 30 BC; 2 ± 3; 0.3; 3 x 5; 0.\overline{3}; \sqrt[3]{2};
\boxed{2} and \boxed{3}; sin(x); 2019 (Q1); 2019 (Q2); 2 hours 30 minutes; 3 out of 5; 2 to 3;
increases by 5; decreases by 5; a/b; b/a; b; |x|; n!; n; 10; 10 minutes after 5; 1.2; $1.2M;
(0, 2) ∪ (3, ∞); (0, 2] ∪ (3, ∞); \begin{pmatrix}1 & 2\\3 & 4\end{pmatrix};
\begin{pmatrix}1 & 2\\3 & 5\end{pmatrix}"""


def test_equal_answers_share_a_key_and_no_others_do():
    seen = {}
    for spellings in [*EQUAL, *([text] for text in DISTINCT.split(";"))]:
        key = answer_key(spellings[0])
        assert {text: answer_key(text) for text in spellings} == dict.fromkeys(spellings, key)
        assert key is not None and seen.setdefault(key, spellings) is spellings, (key, spellings)


@pytest.mark.parametrize(
    ("answer", "truth", "right"),
    [
        ("(x + 1)^2", "x^2 + 2x + 1", True),
        ("(x + 1)^2", "x^2 + 1", False),
        ("x - y", "y - x", False),
        ("\\frac{\\sqrt{2}}{2}", "0.71", True),
        ("6.28", "2\\pi", True),
        ("√2", "2", False),
        ("B. Sandstone", "B", True),
        ("The answer is (C) because B is soft", "B", False),
        ("2014 and 2016", "[2014, 2016]", True),
        ("(0, 2)", "[0, 2]", False),
        ("Japan (43 medals)", "Japan", True),
        ("$1.2M", "1.2", True),
        ("2000", "$1995", True),
        ("2000", "1,995", True),
        ("2000", "in 1995", False),
    ],
)
def test_grading(answer, truth, right):
    assert is_right(answer, [truth], tolerance=0.01) is right


CHAT = """Sure! I'd be happy to help. Let's solve this step by step.

### Step 1: Read the chart
Here is what the chart shows:

| Country | Medals |
|---|---|
| Japan | 43 |

- **Japan** has $43$ medals.
- **Peru** has \\(12\\) medals.

---

**Step 2: Subtract**

\\[
\\text{Difference} = 43 - 12 = 31
\\]

### Final Answer

$$\\boxed{31}$$

I hope this helps! Let me know if you have any other questions. 😊"""


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (
            CHAT,
            [
                "Japan: 43",
                "Japan has 43 medals.",
                "Peru has 12 medals.",
                "Difference = 43 - 12 = 31",
                "Answer: 31",
            ],
        ),
        ("To find the gap, we need to look at the bars.\nJapan is 43.", ["Japan is 43."]),
        ("Great question! 🎉\n\nIt is 4.\n\n✅ **Answer: 4**", ["It is 4.", "Answer: 4"]),
        ("Solution\nJapan is 43.\nConclusion\nSo it wins.", ["Japan is 43.", "So it wins."]),
        ("Country | Medals\nJapan | 43\n\nJapan has 43.", ["Japan: 43", "Japan has 43."]),
        ("$A = \\pi \\times 4^2$", ["A = π × 4^2"]),
        ("Okay, let me see. Hmm. The ball is red.", ["The ball is red."]),
        ("Let me check: the ball is red.", ["Let me check: the ball is red."]),
        (
            "Step 1: Read the bars\nJapan is 43.\nStep 2: Add\n4 + 1 = 5",
            ["Japan is 43.", "4 + 1 = 5"],
        ),
        ("1. **Read the bars:**\n   - Japan: 43\n   - Peru: 12", ["Japan: 43", "Peru: 12"]),
        ("### Japan is 43.\nPeru is 12.", ["Japan is 43.", "Peru is 12."]),
        ("It is purple.\n\nC.", ["It is purple.", "Answer: C."]),
        ("Answer: 5\nExplanation: two are red.", ["two are red.", "Answer: 5"]),
        ("1. It is 4. The answer is 4. Good luck!", ["It is 4.", "The answer is 4."]),
        ("AB = 3 m. Then BC = 4 m.", ["AB = 3 m.", "Then BC = 4 m."]),
        ("A pen is $5 and a cap is $6, so $5 + $6 = $11.", None),
        ("It costs 5$ or 6$.", None),
        ("2*3*4 = 24 and 2**3 + 4**2 = 24", None),
        ("a_1 + a_2 < b_1 and c > 5% of R&D", None),
        ("5! = 120", None),
        ("|43 - 12| = 31", None),
        ("Localization: I look for balls: 7 found (1 to 7).", None),
        ('Perception: I read the lines about "total": "TOTAL RM 47.70"; "CASH 50.00".', None),
        ('Perception: I read "**CASH** $5$ <b> A\\B". Let me see. Answer: 4', None),
        ("Verification: Looking closely at 6, the least clear: a red ball.", None),
        ("$\\$5 \\times 3 = \\$15$", ["$5 × 3 = $15"]),
        ("So $ x = 2 $ and $y_{1} \\leq 50\\%$.", ["So x = 2 and y_1 ≤ 50%."]),
        ("$\\frac{\\frac{1}{2}}{4} + \\frac{1}{2}x$", ["(1 / 2) / 4 + (1 / 2)x"]),
        ("$\\left(\\frac{2}{3}\\right)^{n+1} = \\frac{1}{2a}$", ["(2 / 3)^(n+1) = 1 / (2a)"]),
        ("$\\sqrt{3^2 + 4^2} = \\sqrt{25}$", ["√(3^2 + 4^2) = √25"]),
        ("$\\angle A = 30^\\circ$, $\\sin A = 0.5$", ["∠ A = 30°, sin A = 0.5"]),
        ("$$\n- 3 + 4 = 1\n$$", ["-3 + 4 = 1"]),
        ("\\[\\begin{aligned}x &= 4 + 5 \\\\\n&= 9\\end{aligned}\\]", ["x = 4 + 5 = 9"]),
    ],
)
def test_steps(text, steps):
    assert split_steps(text) == (steps or [text])


def test_algebra_is_a_calculation():
    assert [step.kind for step in read_chain("AB = 4\nA = π r^2")] == ["perception", "calculation"]


def test_a_list_keeps_its_places_and_gives_its_answer():
    steps = read_chain(["Sure!", "So $f(1) = 2$.", "**Final Answer**", "\\[ \\boxed{B} \\]"])
    assert [step.text for step in steps] == ["Sure!", "So f(1) = 2.", "Final Answer", "B"]
    assert steps[-1].kind == "answer"
    assert audited(["The answer is 31.", "I hope this helps!"]) == "31"


def test_a_conclusion_stays_a_step_of_its_own_kind_and_is_saved():
    (step,) = read_chain("43 - 12 = 31")
    tree = read_tree([node_dict(node) for node in Tree().add(None, step, Score(1.0, 1.0))])
    assert (step.kind, answer_key(tree.chains()[0].answer)) == ("calculation", "31")


def test_an_answer_survives_any_mix_of_wrappings():
    rng = random.Random(0)
    before = ["", "Sure! ", "<think>The answer is 77.</think>", "## Work\n- A is 3.\n- B is 4.\n\n"]
    marks = ["Answer: #", "The answer is **#**.", "$\\boxed{#}$", "<answer>#</answer>", "\n#### #"]
    after = ["", "\n\nHope this helps!", "\n\nQ: And 1 + 1?\nAnswer: 2", "\r\n", "</s>Answer: 2"]
    for _ in range(300):
        value = str(rng.choice([rng.randint(-999, 9999), rng.randint(0, 99) + 0.25]))
        mark = value.join(rng.choice(marks).rsplit("#", 1))
        reply = rng.choice(before) + mark + rng.choice(after)
        assert answer_key(reply) == answer_key(audited(reply)) == value, reply


def test_no_text_raises_on_any_thread():
    rng = random.Random(0)
    pieces = [
        *"{}$^_*|()[]\\\n .,=√πx19A²İ٣\ud800\ue000",
        "\\frac",
        "\\sqrt",
        "\\boxed{",
        "\\text{",
    ]
    pieces += [
        "<think>",
        "</think>",
        "<answer>",
        "Answer:",
        "\\begin{a}",
        "\\end{a}",
        "####",
        "```",
    ]

    def read(text):
        assert answer_key(text, FRUIT) in (None, *FRUIT)
        assert not answer_key(text) or is_right(text, ["x + 1", "2", text])
        try:
            assert all(step.text for step in read_chain(text))
        except StepcotError as error:
            assert "reasoning is empty" in str(error), text

    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 14))) for _ in range(400)]
    texts += [
        "9^9^9^9",
        "\\frac{" * 3000,
        "\\sqrt" * 3000,
        "(" * 99 + "x" + ")" * 99 + "+1",
        "9" * 9000,
    ]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(read, texts))


def test_a_plain_answer_loads_no_parser():
    code = (
        "import sys; from stepcot import answer_key; "
        "print(*map(answer_key, ['46', 'red', '$1.50', '3/4', 'B-52']), sep=';'); "
        "print({'sympy', 'markdown_it', 'pylatexenc', 'sentencex'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["46;red;1.5;0.75;b 52", "set()"]


@pytest.mark.parametrize(
    ("reply", "key"),
    [
        ("The answer is 4. Actually, I miscounted. There are 5 cups.", "5"),
        ("Answer: 8\n\nOops, I misread the axis. It is 80.", "80"),
        ("The answer is 6. Wait, let me check. The left has 3. The right has 3.", "6"),
        ("The answer is 6. Actually, that matches the legend too.", "6"),
        (
            "At first I thought the answer was 3. The answer is 4. Many would say the answer is 3.",
            "4",
        ),
        ("Answer: 7<|END_OF_TURN_TOKEN|><|START_OF_TURN_TOKEN|>", "7"),
        ("7<|end_of_text|><pad><pad>", "7"),
        ("<|im_start|>user\nIs it 3?<|im_end|>\n<|im_start|>assistant\n7<|im_end|>", "7"),
        ("7<|im_end|>\n<|im_start|>user\nAnd now?<|im_end|>\n<|im_start|>assistant\n9", "7"),
        ("Maybe 3.<｜tool▁calls▁begin｜>zoom<｜tool▁calls▁end｜>Answer: 7", "7"),
        ("Answer: 3\n[TOOL_CALLS]zoom{}", None),
        ("<|ref|>the mug<|/ref|><|det|>[[12, 40, 300, 410]]<|/det|>", "mug"),
        ('<point x="12.5" y="40.1" alt="mug">mug</point>', "mug"),
        ("1 234,5", "1234.5"),
        ("1'234.50", "1234.5"),
        ("1.234.567", "1234567"),
        ("12,34,567", "1234567"),
        ("Es sind 0,75 kg.", "es sind 0.75 kg"),
        ("三百二十五", "325"),
        ("答案是两个。", "2"),
        ("1.5億", "150000000"),
        ("정답은 8입니다.", "8"),
        ("It was on the 5th of March, 2021.", "2021-03-05"),
        ("25/12/2020", "2020-12-25"),
        ("Sept 2019", "2019-09"),
        ("between 18 and 24", "18 to 24"),
        ("10%–20%", "10 to 20"),
        ("There are no dogs in the image.", "0"),
        ("There are no data points above 40.", "0"),
    ],
)
def test_more_of_each_kind(reply, key):
    assert answer_key(reply) == key


@pytest.mark.parametrize(
    ("answer", "truth", "reason"),
    [
        ("The answer is either 6 or 7.", "7", "several answers"),
        ("1.234", "1234", "comma or point"),
        ("03/05/2021", "5 March 2021", "day and month"),
        ("6 or 7", "8", None),
        ("1.25", "125", None),
    ],
)
def test_an_answer_with_a_right_reading_among_others_is_ambiguous(answer, truth, reason):
    assert not is_right(answer, [truth])
    assert reason in ambiguity(answer, [truth]) if reason else not ambiguity(answer, [truth])
