"""A vision-language model, ready to run."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary, WeakValueDictionary

from PIL import Image
from safetensors.torch import load, save
from torch import Tensor, nn

from stepcot.core.errors import StepcotError
from stepcot.core.files import cache_folder, disk_cached
from stepcot.core.problem import Problem
from stepcot.core.settings import Tiles, is_default
from stepcot.engine.adapter import Adapter, shipped_folder
from stepcot.engine.cache import ROOT, TokenTree
from stepcot.engine.checkpoint import choose_device, find_checkpoint
from stepcot.engine.decoder import Decoder, GeneralDecoder
from stepcot.engine.fused import FusedDecoder
from stepcot.engine.int8 import Int8Linear, has_amx, int8_pays, levels, round_weight
from stepcot.engine.linear import FrozenLinear, MakeLinear
from stepcot.engine.ocr import Ocr
from stepcot.engine.tiles import choose_tiles
from stepcot.engine.vision import Vision, Visual
from stepcot.engine.vocabulary import Vocabulary

_OPENINGS = 4  # Images whose computed tokens are kept, for each decoder.


@dataclass(frozen=True)
class Prompt:
    """An image and a text in a token tree. Replies hang below the slot `end`."""

    tree: TokenTree
    end: int
    visual: Visual

    def hidden(self, decoder: Decoder, slot: int) -> Tensor:
        """The last layer's state at a slot, [width]."""
        decoder.run([self.tree])
        return self.tree.hidden[slot].clone()


class Model:
    """The parts that every adapter of one base model shares."""

    def __init__(
        self, name: str, device: str | None = None, pack: bool = True, int8: bool | None = False
    ) -> None:
        """With `int8` None, the default model, on which the cost was measured, takes it where it
        pays. That model's vision tower is then rounded too."""
        self.device = choose_device(device)
        rounded = pack and is_default(name) and self.device.type == "cpu" and int8_pays()
        self.int8 = rounded if int8 is None else int8
        if int8 and self.device.type != "cpu":
            raise StepcotError("--int8 is for the CPU: leave it out, or give --device cpu.")
        self.checkpoint = find_checkpoint(name)
        self.pack = pack
        network = self.checkpoint.network()
        linears = ((name, m) for name, m in network.named_modules() if isinstance(m, nn.Linear))
        self._shapes = {name: tuple(module.weight.shape) for name, module in linears}
        self.vocabulary = Vocabulary(self.checkpoint, network.config, network.lm_head.out_features)
        # With the matrix unit a tower takes bfloat16, which is close enough for any SmolVLM.
        rounded |= pack and self.checkpoint.family.tiled and has_amx()
        self.vision = Vision(network, self.checkpoint, self.device, pack, rounded and self.int8)
        self.ocr = Ocr()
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
            network, family = self.checkpoint.network(), self.checkpoint.family
            frozen = self._rounding(adapter, key) if self.int8 else self._exact
            if family.tiled and network.config.text_config.model_type == "llama":
                found = FusedDecoder(network, adapter, self.device, frozen)
            else:
                found = GeneralDecoder(network, family, adapter, self.device, frozen)
            self._decoders[key] = found
        return found

    def _exact(self, name: str, weight: Callable[[], Tensor], bias: Tensor | None) -> nn.Module:
        return FrozenLinear(weight(), bias, self.device, self.pack)

    def _rounding(self, adapter: Adapter | None, key: str) -> MakeLinear:
        """The default's rounded weights are kept on disk, since every start needs them."""
        name = self.checkpoint.name
        kept = is_default(name) and (adapter is None or adapter.folder == shipped_folder(name))
        place = f"weights/{self.checkpoint.revision[:16]}-{key[:16]}-{levels()}"
        folder = cache_folder(place) if kept else None

        def make(layer: str, weight: Callable[[], Tensor], bias: Tensor | None) -> nn.Module:
            file = f"{layer}.safetensors"
            rounded = disk_cached(folder, file, lambda: round_weight(weight()), save, load)
            return Int8Linear(rounded, bias, decoding=True)

        return make

    def base_of(self, adapter: Adapter) -> "Model":
        """The model that the adapter was made for: this one if it is, or is a copy of, that one."""
        if adapter.is_for(self.checkpoint.name):
            return self
        other = Model(adapter.base, str(self.device), self.pack)
        other.vision.folder, other.ocr = self.vision.folder, self.ocr
        return other

    def check_adapter(self, adapter: Adapter) -> None:
        name = self.checkpoint.name
        other = adapter.base != name and _is_hub_name(adapter.base) and _is_hub_name(name)
        if other or not adapter.fits(self._shapes):
            raise StepcotError(
                f"The adapter in {adapter.folder} was made for {adapter.base}, and does not fit "
                f"{name}: "
                "choose that model, or train an adapter for this one."
            )

    def count_tiles(self, image: Image.Image, tiles: Tiles) -> int:
        return choose_tiles(image, self.ocr) if tiles == "auto" else tiles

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
        tiles = self.count_tiles(problem.unmasked or problem.image, tiles)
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
