"""Which column of a data file holds which field."""

import re
from collections.abc import Mapping
from typing import Any

from stepcot.data.cells import is_blank, parsed

NAMES = {
    "id": "id index question_id questionid qid pid custom_id doc_id",
    "image": "decoded_image image images file_name image_path filename image_file img imgname "
    "image_filename image_name img_path image_paths image_url image_base64 image_1 image_id "
    "imageid img_name img_file figure_path pdf pdf_path pdf_file",
    "page": "page pages page_number page_no page_num",
    "question": "question query prompt problem messages conversations conversation texts",
    "answer": "answer answers label ground_truth gt_answer gt gold gold_answer correct_answer "
    "true_answer reference_answer final_answer answer_gt target multiple_choice_answer "
    "correct_choice_idx answer_idx answer_index correct_option direct_answers groundtruth "
    "ground_truth_answer gt_answers gt_ans gold_label expected_answer short_answer answer_text "
    "correct_choice answer_letter answer_key answerkey correct_idx correct_index gold_index "
    "correct_answer_idx correct_answer_index ans reference targets truth true_label "
    "correct_choice_index correct_option_index label_idx label_index "
    "reward_model.ground_truth extra_info.answer labels",
    "choices": "choices options answer_choices candidates",
    "steps": "steps_with_score steps",
    "reasoning": "reasoning response reply prediction output completion model_output "
    "model_response generation responses generated_text raw_response model_answer pred predict",
    "thinking": "reasoning_content thinking thinking_content reasoning_text thoughts",
    "model": "model model_name model_id policy_model",
    "type": "type kind question_type category ans_type question_complexity data_source",
}
"""The columns that each field may come from, in order of preference. A dot reaches inside."""


def column_name(column: object) -> str:
    """Without its case and quotation marks, and with `_` between words, however it joins them."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", str(column).strip().strip("\"'")).casefold()


class Columns:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        """A column that the user has `chosen` for a field is the only one for it, and only its."""
        self.chosen = {field: column_name(column) for field, column in chosen.items()}
        self.names = {
            field: [name for name in names.split() if name not in self.chosen.values()]
            for field, names in NAMES.items()
        } | {field: [column] for field, column in self.chosen.items()}
        if "steps" in chosen and "reasoning" not in chosen:  # A reply would be read in their place.
            self.names["reasoning"] = []
        self.known = {name for names in self.names.values() for name in names}

    def find(self, fields: Mapping[str, Any], field: str) -> tuple[str, Any]:
        """The first of the field's columns that is not blank, and its value."""
        for name in self.names[field]:
            if not is_blank(value := _reach(fields, name)):
                return name, value
        return "", None

    def reply_after(self, fields: Mapping[str, Any]) -> Any:
        """The reply in a row that has its thinking in another column, as servers give the two.

        It is empty if the row has a column for it, and nothing in that.
        """
        names = (*self.names["reasoning"][1:], *["content"] * ("reasoning" not in self.chosen))
        others = [fields[name] for name in names if name in fields]
        return next((value for value in others if not is_blank(value)), "" if others else None)

    def value(self, fields: Mapping[str, Any], field: str) -> Any:
        return self.find(fields, field)[1]


def _reach(fields: Mapping[str, Any], name: str) -> Any:
    if name in fields or "." not in name:
        return fields.get(name)
    value: Any = fields
    for part in name.split("."):
        value = parsed(value)
        if not isinstance(value, dict | list):
            return None
        inner = value.items() if isinstance(value, dict) else enumerate(value)
        value = next((one for key, one in inner if column_name(key) == part), None)
    return value
