"""From an image to a few numbers for each face in it. Nothing else of the image outlives the look."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from teamlens.course.parallel import in_order
from teamlens.media.faces.frames import View
from teamlens.media.faces.networks import Face, Networks
from teamlens.media.faces.tiles import colour_gap

_WORKERS = 4
_PATCH = 24
_FLAT = 8.0
"""Added to a patch's contrast, in grey levels, so that the noise of a dark picture is not blown up."""


Rows = list[list[float]]


def read_views(networks: Networks, views: Iterable[View]) -> Generator[tuple[float, Rows], None, None]:
    """Yield each view's time and sightings, in order. Only a few views are in memory at once."""
    threads = cv2.getNumThreads()
    workers = min(threads, _WORKERS)

    cv2.setNumThreads(1)
    try:
        with ThreadPoolExecutor(workers) as pool:
            yield from in_order(lambda view: pool.submit(_sightings, networks, view), views, lambda: workers)
    finally:
        cv2.setNumThreads(threads)


def _sightings(networks: Networks, view: View) -> tuple[float, Rows]:
    """Make a row of `tiles.COLUMNS` for each face."""
    time, image, *others = view
    # A browser's recording changes its size as the connection does.
    later, before = (other if other is not None and other.shape == image.shape else None for other in others)
    faces, longest = networks.faces(image), max(image.shape)
    return time, [
        [
            *(time, face.x / longest, face.y / longest, face.size / longest, face.size, face.pitch, face.yaw),
            *_changes(face, image, later, before),
            float(expression),
            *_room(face, image, before),
        ]
        for face, expression in zip(faces, networks.expressions(image, faces), strict=True)
    ]


def _changes(face: Face, image: np.ndarray, *others: np.ndarray | None) -> Iterator[float]:
    """Measure how much the face's place differs in other images, as a share of its contrast."""
    first = _patch(face, image)
    contrast = first.std()
    for other in others:
        if other is None:
            yield np.nan
        else:
            second = _patch(face, other)
            gain = min(2, max(0.5, contrast / max(second.std(), 1e-6)))
            yield float((first - gain * second).std() / (contrast + _FLAT))


def _patch(face: Face, image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(_region(image, face.x, face.y, face.size / 2, face.size / 2), cv2.COLOR_BGR2GRAY)
    small = cv2.resize(grey.astype(np.float32), (_PATCH, _PATCH), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), 1)


def _room(face: Face, image: np.ndarray, before: np.ndarray | None) -> list[float]:
    """Measure the room's change and colours, which tell when a place on the screen shows another camera."""
    now = _backdrop(face, image)
    return [np.nan if before is None else float(colour_gap(now, _backdrop(face, before))), *now.tolist()]


def _backdrop(face: Face, image: np.ndarray) -> np.ndarray:
    """Take the median colour to the left of the head, and to its right."""
    sides = [_region(image, face.x + side * face.size, face.y, face.size / 4, face.size / 2) for side in (-1, 1)]
    samples = [cv2.resize(side, (7, 7), interpolation=cv2.INTER_NEAREST).reshape(-1, 3) for side in sides]
    return np.median(samples, axis=1).ravel()


def _region(image: np.ndarray, x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    """Cut out a rectangle of at least one pixel, however near the edge."""
    top, left = min(max(0, int(y - half_height)), len(image) - 1), min(max(0, int(x - half_width)), image.shape[1] - 1)
    return image[top : max(top + 1, int(y + half_height)), left : max(left + 1, int(x + half_width))]
