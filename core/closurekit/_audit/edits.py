"""Interventions on texts and images, for `run_inputs`. Each call returns a function of one input.

What such a function draws at random depends only on its seed and the input, so a rerun gives the same.
"""

import re
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from closurekit._errors import InputError
from closurekit._plugins.contracts.interventions import Array


def add_marker(marker: str, *, at_start: bool = False) -> Callable[[str], str]:
    """Put `marker` at the end of a text, or at its start. No space is added.

    >>> add_marker(" [urgent]")("The printer jams.")
    'The printer jams. [urgent]'
    """

    def add_marker(text: str) -> str:
        return marker + text if at_start else text + marker

    return add_marker


def swap_marker(*markers: str) -> Callable[[str], str]:
    """Replace each marker with the next one, and the last with the first. An empty marker removes one.

    >>> swap_marker("[web]", "[app]")("[app] then [web]")
    '[web] then [app]'
    """
    if len(set(markers)) < max(len(markers), 2) or not all(isinstance(marker, str) for marker in markers):
        raise InputError('swap_marker takes two or more different texts, as in swap_marker("[web]", "[app]")')
    following = dict(zip(markers, (*markers[1:], markers[0]), strict=True))
    pattern = re.compile("|".join(map(re.escape, sorted(filter(None, markers), key=len, reverse=True))))

    def swap_marker(text: str) -> str:
        return pattern.sub(lambda found: following[found[0]], text)

    return swap_marker


def shuffle_words(*, seed: int = 0) -> Callable[[str], str]:
    """Put the words of a text, as spaces part them, in a random order."""

    def shuffle_words(text: str) -> str:
        words = text.split()
        order = _rng(seed, text.encode(errors="replace")).permutation(len(words))
        return " ".join(words[place] for place in order)

    return shuffle_words


def paste_patch(patch: Any, *, top: int = 0, left: int = 0) -> Callable[[Any], Any]:
    """Paste `patch` into an image, with its upper left corner at the given pixel.

    An image is a Pillow image, or an array of (height, width) or (height, width, channels).
    """
    cells = np.asarray(patch)

    def paste_patch(image: Any) -> Any:
        pixels = np.array(image)
        flat = min(pixels.ndim, cells.ndim) < 2 or min(top, left) < 0
        place = np.s_[:] if flat else np.s_[top : top + cells.shape[0], left : left + cells.shape[1]]
        if flat or pixels[place].shape != cells.shape:
            raise InputError(
                f"a patch of {cells.shape} does not fit at ({top}, {left}) in an image of "
                f"{pixels.shape}; both are (height, width) or (height, width, channels)"
            )
        pixels[place] = cells
        return _like(image, pixels)

    return paste_patch


def swap_border(images: Iterable[Any], *, width: int = 1, seed: int = 0) -> Callable[[Any], Any]:
    """Give an image the outer `width` pixels of one of `images`, drawn at random. All have one shape."""
    if not (donors := list(images)):
        raise InputError("swap_border needs images to take the borders from")

    def swap_border(image: Any) -> Any:
        pixels = np.asarray(image)
        donor = np.array(donors[_rng(seed, pixels.tobytes()).integers(len(donors))])
        if donor.shape != pixels.shape:
            raise InputError(
                f"swap_border needs images of one shape, and got {pixels.shape} and {donor.shape}"
            )
        if pixels.ndim < 2 or not 0 < 2 * width < min(pixels.shape[:2]):
            raise InputError(f"a border of {width} pixels does not fit an image of the shape {pixels.shape}")
        donor[width:-width, width:-width] = pixels[width:-width, width:-width]
        return _like(image, donor)

    return swap_border


def _rng(seed: int, content: bytes) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(content)])


def _like(image: Any, pixels: Array) -> Any:
    """A Pillow image stays one, with its mode and palette."""
    if not hasattr(image, "frombytes"):
        if pixels.ndim == 3 and pixels.shape[0] <= 4 < pixels.shape[2]:
            raise InputError(f"an image has the shape {pixels.shape}; expected its channels last")
        return pixels
    changed = image.copy()
    changed.frombytes((np.packbits(pixels, axis=1) if pixels.dtype == bool else pixels).tobytes())
    return changed
