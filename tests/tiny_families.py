"""Tiny random models of each family, with tokenizers and chat templates in that family's style."""

import json

import torch
import transformers as hf
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from stepcot.core.steps import KINDS

WORDS = " ".join(f" {kind.capitalize()}: The image shows which is highest?" for kind in KINDS)
TEXT = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "head_dim": 16}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.2}
TOWER = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2}
TOWER |= {"num_attention_heads": 2, "image_size": 32, "patch_size": 8}


def template(before, image, after):
    parts = (
        "{% for p in messages[0].content %}{{ p.text if p.type == 'text' else IMAGE }}{% endfor %}"
    )
    return f"{{{{ {before!r} }}}}{parts.replace('IMAGE', repr(image))}{{{{ {after!r} }}}}"


def byte_level(specials):
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    core.train_from_iterator(
        [WORDS], trainers.BpeTrainer(vocab_size=330, initial_alphabet=alphabet)
    )
    core.add_special_tokens(specials)
    return core


def sentence_piece(specials, prefixed):
    """Llama's puts a space before each text, and has a newline only as a byte."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.Metaspace()
    reserved = [*specials, *(f"<0x{byte:02X}>" for byte in range(256)), *["\n"] * (not prefixed)]
    core.train_from_iterator([WORDS], trainers.BpeTrainer(vocab_size=350, special_tokens=reserved))
    merges = [tuple(pair) for pair in json.loads(core.to_str())["model"]["merges"]]
    core = Tokenizer(models.BPE(core.get_vocab(), merges, byte_fallback=True))
    core.add_special_tokens(specials)
    undo = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    if prefixed:
        core.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
        undo.append(decoders.Strip(" ", 1))
    else:
        core.normalizer = normalizers.Replace(" ", "▁")
        core.add_tokens(["\n"])
    core.decoder = decoders.Sequence(undo)
    core.post_processor = processors.TemplateProcessing(
        f"{specials[0]} $A", special_tokens=[(specials[0], 0)]
    )
    return core


def qwen(version):
    marks = ["<|im_end|>", "<|im_start|>", "<|vision_start|>", "<|image_pad|>", "<|vision_end|>"]
    core = byte_level(marks)
    chat = template("<|im_start|>user\n", "".join(marks[2:]), "<|im_end|>\n<|im_start|>assistant\n")
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    tower = {"depth": 2, "hidden_size": 16, "intermediate_size": 24, "num_heads": 2}
    tower |= {"out_hidden_size": 32, "patch_size": 14, "initializer_range": 0.2}
    own = {"fullatt_block_indexes": [1]} if version == 2 else {"deepstack_visual_indexes": [0, 1]}
    config = (hf.Qwen2_5_VLConfig if version == 2 else hf.Qwen3VLConfig)(
        text_config=TEXT | {"vocab_size": core.get_vocab_size() + 5, "rope_parameters": rope},
        vision_config=tower | own,
        image_token_id=core.token_to_id(marks[3]),
        vision_start_token_id=core.token_to_id(marks[2]),
    )
    return config, core, {"eos_token": marks[0]}, hf.Qwen2VLImageProcessorPil(), chat


def llava():
    core = sentence_piece(["<s>", "</s>", "<image>"], prefixed=True)
    config = hf.LlavaConfig(
        text_config=TEXT | {"model_type": "llama", "vocab_size": core.get_vocab_size()},
        vision_config=TOWER | {"model_type": "clip_vision_model"},
        image_token_index=2,
    )
    pixels = hf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32)
    ends = {"bos_token": "<s>", "eos_token": "</s>"}
    return config, core, ends, pixels, template("USER: ", "<image>\n", " ASSISTANT:")


def gemma():
    marks = ["<bos>", "<eos>", "<start_of_turn>", "<end_of_turn>"]
    core = sentence_piece(
        [*marks, "<start_of_image>", "<end_of_image>", "<image_soft_token>"], False
    )
    layers = ["sliding_attention", "full_attention", "sliding_attention"]
    text = {"vocab_size": core.get_vocab_size(), "sliding_window": 9, "layer_types": layers}
    config = hf.Gemma3Config(
        text_config=TEXT | text | {"query_pre_attn_scalar": 24},
        vision_config=TOWER,
        mm_tokens_per_image=4,
        boi_token_index=4,
        eoi_token_index=5,
        image_token_index=6,
    )
    after = "<end_of_turn>\n<start_of_turn>model\n"
    chat = template("<bos><start_of_turn>user\n", "<start_of_image>", after)
    pixels = hf.Gemma3ImageProcessorPil(size={"height": 32, "width": 32})
    return config, core, {"bos_token": "<bos>", "eos_token": "<eos>"}, pixels, chat


RECIPES = {"qwen2.5": lambda: qwen(2), "qwen3": lambda: qwen(3), "llava": llava, "gemma3": gemma}


def save(name, folder):
    config, core, ends, pixels, chat = RECIPES[name]()
    hf.TokenizersBackend(tokenizer_object=core, chat_template=chat, **ends).save_pretrained(folder)
    pixels.save_pretrained(folder)
    torch.manual_seed(0)
    network = hf.AutoModelForImageTextToText.from_config(config)
    for weight in network.parameters():
        if not weight.any():  # Biases, and Gemma's projector, start at zero.
            torch.nn.init.normal_(weight, std=0.2)
    network.half().save_pretrained(folder)
    return str(folder)
