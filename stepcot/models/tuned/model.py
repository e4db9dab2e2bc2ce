"""A vision-language model, ready to run."""

import functools
import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from PIL import Image
from torch import Tensor, nn

from stepcot.core.errors import StepcotError
from stepcot.core.files import cache_folder
from stepcot.core.hardware import choose_device
from stepcot.core.problem import Problem
from stepcot.core.settings import Tiles, is_preset
from stepcot.facts.ocr import Ocr
from stepcot.models.adapter import Adapter
from stepcot.models.checkpoint import find_checkpoint
from stepcot.models.fast.int8 import Int8Linear, levels
from stepcot.models.fast.llama import Llama
from stepcot.models.tuned.cache import ROOT, TokenTree
from stepcot.models.tuned.decoder import Decoder, merged_decoder
from stepcot.models.tuned.linear import FrozenLinear
from stepcot.models.tuned.tiles import choose_tiles
from stepcot.models.tuned.vision import Vision, Visual
from stepcot.models.tuned.vocabulary import Vocabulary

_OPENINGS = 4  # Images whose computed tokens are kept, for each decoder.

if TYPE_CHECKING:
    from stepcot.models.fast.compiled import CompiledDecoder


@dataclass(frozen=True)
class Prompt:
    """An image and a text in a token tree. Replies hang below the slot `end`."""

    tree: TokenTree
    end: int
    visual: Visual


class Model:
    """The parts that every adapter of one base model shares."""

    def __init__(self, name: str, device: str | None = None, int8: bool | None = False) -> None:
        """With `int8` None, a preset on a CPU is quantised, and its decoders are compiled."""
        self.device = choose_device(device)
        if int8 and self.device.type != "cpu":
            raise StepcotError("--int8 is for the CPU: leave it out, or give --device cpu.")
        self._compiled = int8 is None and is_preset(name) and self.device.type == "cpu"
        self.int8 = self._compiled or bool(int8)
        self.checkpoint = find_checkpoint(name)
        quantised = self.checkpoint.family.tiled and self.int8 and is_preset(name)
        self.vocabulary = Vocabulary(self.checkpoint)
        self.vision = Vision(self.checkpoint, self.device, quantised)
        self.ocr = Ocr()
        self.coarse: WeakSet[Problem] = WeakSet()  # Those for which `auto` is one tile.
        self._prompts: WeakKeyDictionary[Problem, dict[object, Prompt]] = WeakKeyDictionary()
        self._openings: WeakKeyDictionary[Decoder, dict[object, TokenTree]] = WeakKeyDictionary()
        self._decoders: WeakValueDictionary[str, Decoder] = WeakValueDictionary()

    def use_disk_cache(self) -> None:
        """Keep each image's features and text from one run to the next."""
        self.vision.folder, self.ocr.folder = cache_folder("features"), cache_folder("text")

    def decoder(self, adapter: Adapter | None = None) -> Decoder:
        """Adapters with equal weights get one decoder, while any of them is in use."""
        if adapter:
            self.check_adapter(adapter)
        key = adapter.digest if adapter else ""
        found = self._decoders.get(key)
        if found is None:
            found = self._decoders[key] = self._new_decoder(adapter, key)
        return found

    def _new_decoder(self, adapter: Adapter | None, key: str) -> Decoder:
        checkpoint = self.checkpoint
        if not self._compiled:
            network = checkpoint.network()
            return merged_decoder(network, checkpoint.family, adapter, self.device, self._frozen)
        return self._compile(Llama(checkpoint, adapter), key)

    @functools.cached_property
    def tunable(self) -> "CompiledDecoder | None":
        """A decoder that takes a new adapter in milliseconds, if the model can be compiled."""
        if not (self.int8 and is_preset(self.checkpoint.name)):
            return None
        return self._compile(Llama(self.checkpoint, None, tunable=True), "tunable")

    def _compile(self, llama: Llama, key: str) -> "CompiledDecoder":
        from stepcot.models.fast.compiled import CompiledDecoder

        place = f"weights/{self.checkpoint.revision[:16]}-{key[:16]}-{levels()}"
        return CompiledDecoder(llama, cache_folder(place))

    def _frozen(self, weight: Tensor, bias: Tensor | None) -> nn.Module:
        return Int8Linear(weight, bias) if self.int8 else FrozenLinear(weight, bias, self.device)

    def base_of(self, adapter: Adapter) -> "Model":
        """The model that the adapter was made for: this one if it is, or is a copy of, that one."""
        if adapter.is_for(self.checkpoint.name):
            return self
        other = Model(adapter.base, str(self.device), None if self._compiled else False)
        other.vision.folder, other.ocr = self.vision.folder, self.ocr
        return other

    def check_adapter(self, adapter: Adapter) -> None:
        name = self.checkpoint.name
        other = adapter.base != name and _is_hub_name(adapter.base) and _is_hub_name(name)
        if other or not adapter.fits(self.checkpoint.description.shapes):
            raise StepcotError(
                f"The adapter in {adapter.folder} was made for {adapter.base}, and does not fit "
                f"{name}: "
                "choose that model, or train an adapter for this one."
            )

    def count_tiles(self, image: Image.Image, tiles: Tiles) -> int:
        return choose_tiles(image, self.ocr) if tiles == "auto" else tiles

    def tiles_of(self, problem: Problem, tiles: Tiles) -> int:
        if tiles == "auto" and problem in self.coarse:
            return 1
        return self.count_tiles(problem.unmasked or problem.image, tiles)

    def prompt(
        self, image: Image.Image, text: str, tiles: Tiles, tree: TokenTree | None = None
    ) -> Prompt:
        """Encode the image and lay out the prompt. A `tree` that is given must hold this image."""
        visual = self.vision.see(image, self.count_tiles(image, tiles))
        return self._lay_out(visual, text, tree or TokenTree())

    def shared_prompt(
        self, decoder: Decoder, problem: Problem, text: str, tiles: Tiles, tree: TokenTree | None
    ) -> Prompt:
        """One prompt for all who run it on this decoder, for as long as the problem lives.

        A scorer with the policy's weights then finds the policy's steps already computed. A caller
        who brings a `tree` gets the prompt in that one instead.
        """
        tiles = self.tiles_of(problem, tiles)
        if tree:
            return self.prompt(problem.image, text, tiles, tree)
        prompts = self._prompts.setdefault(problem, {})
        if (decoder, text, tiles) not in prompts:
            opening = self.opening(decoder, problem.image, tiles)
            prompts[decoder, text, tiles] = self.prompt(problem.image, text, tiles, opening)
        return prompts[decoder, text, tiles]

    def opening(self, decoder: Decoder, image: Image.Image, tiles: Tiles) -> TokenTree:
        """A new tree with the prompt up to the image's end, which is computed once an image."""
        visual = self.vision.see(image, self.count_tiles(image, tiles))
        kept = self._openings.setdefault(decoder, {})
        key = visual.markup, visual.grid, hashlib.sha256(visual.features.numpy().tobytes()).digest()
        tree = kept.pop(key, None)
        if tree is None:
            whole = self._lay_out(visual, "", TokenTree()).tree
            tree, _ = whole.subtree([max(whole.features)])
            decoder.run([tree])
        kept[key] = tree
        if len(kept) > _OPENINGS:
            del kept[next(iter(kept))]
        return tree.fork()

    def _lay_out(self, visual: Visual, text: str, tree: TokenTree) -> Prompt:
        tokens = self.vocabulary.prompt(visual, text)
        end = tree.extend(ROOT, tokens)
        slots = [slot for slot, token in enumerate(tokens) if token == self.vocabulary.image]
        tree.features = dict(zip(slots, visual.features, strict=True))
        tree.grid = visual.grid
        return Prompt(tree, end, visual)


def _is_hub_name(name: str) -> bool:
    return name.count("/") == 1 and not name.startswith(("/", ".", "~"))
